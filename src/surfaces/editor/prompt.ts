import type { ContentBlock } from "@agentclientprotocol/sdk";
import { type Attachment, BroodError } from "../../lifecycle/index.js";

/** An editor's blocks as one text, which names each attachment in its place, and those attachments. */
export function readPrompt(blocks: ContentBlock[]): { prompt: string; attachments?: Attachment[] } {
  const parts = blocks.map((block) => (block.type === "text" ? block.text : attachmentOf(block)));
  const attachments = parts.filter((part) => typeof part !== "string");
  const prompt = parts.map((part) => (typeof part === "string" ? part : `[${part.uri ?? part.path}]`)).join("");
  return { prompt, ...(attachments.length > 0 && { attachments }) };
}

function attachmentOf(block: Exclude<ContentBlock, { type: "text" }>): Attachment {
  switch (block.type) {
    case "image":
      return { path: "image", mimeType: block.mimeType, base64: block.data };
    case "resource_link":
      return { path: block.name, uri: block.uri, mimeType: block.mimeType ?? "text/plain" };
    case "resource": {
      const { resource } = block;
      const { uri, mimeType } = resource;
      return "text" in resource
        ? { path: uri, uri, mimeType: mimeType ?? "text/plain", text: resource.text }
        : { path: uri, uri, mimeType: mimeType ?? "application/octet-stream", base64: resource.blob };
    }
    default:
      throw new BroodError("usage", `A prompt can hold text, images and resources, but no ${block.type}.`);
  }
}
