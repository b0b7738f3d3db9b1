import { pathToFileURL } from "node:url";
import type { AgentCapabilities, ContentBlock } from "@agentclientprotocol/sdk";
import { type Attachment, fail, RunFailure } from "../../lifecycle/index.js";

/** Every agent takes a link to a file, so only an image can be refused. */
export function attachmentBlock(
  { path, uri = pathToFileURL(path).href, mimeType, text, base64 }: Attachment,
  can: AgentCapabilities,
): ContentBlock {
  if (mimeType.startsWith("image/") && base64 !== undefined) {
    if (can.promptCapabilities?.image) return { type: "image", mimeType, data: base64 };
    const message = `The agent takes no images, so it was not given ${path} or the prompt.`;
    throw new RunFailure(fail("launch", message, "Leave out --attach, or use another agent."));
  }
  const content = text === undefined ? base64 !== undefined && { blob: base64 } : { text };
  if (!content || !can.promptCapabilities?.embeddedContext) return { type: "resource_link", name: path, uri, mimeType };
  return { type: "resource", resource: { uri, mimeType, ...content } };
}
