import type { ContentBlock } from "@agentclientprotocol/sdk";
import { type Attachment, BroodError } from "../../lifecycle/index.js";
import type { Message, Outcome } from "../../records.js";

/** An editor's blocks as one text, which names each attachment in its place, and those attachments. */
export function readPrompt(blocks: ContentBlock[]): { prompt: string; attachments?: Attachment[] } {
  const parts = blocks.map((block) => (block.type === "text" ? block.text : attachmentOf(block)));
  const attachments = parts.filter((part) => typeof part !== "string");
  const prompt = parts.map((part) => (typeof part === "string" ? part : `[${part.uri ?? part.path}]`)).join("");
  return { prompt, ...(attachments.length > 0 && { attachments }) };
}

function attachmentOf(block: Exclude<ContentBlock, { type: "text" }>): Attachment {
  if (block.type === "image") return { path: "image", mimeType: block.mimeType, base64: block.data };
  if (block.type === "resource_link")
    return { path: block.name, uri: block.uri, mimeType: block.mimeType ?? "text/plain" };
  if (block.type !== "resource")
    throw new BroodError("usage", `A prompt can hold text, images and resources, but no ${block.type}.`);
  const { resource } = block;
  const { uri, mimeType } = resource;
  if ("text" in resource) return { path: uri, uri, mimeType: mimeType ?? "text/plain", text: resource.text };
  return { path: uri, uri, mimeType: mimeType ?? "application/octet-stream", base64: resource.blob };
}

/** A prompt of the editor's. It is answered by the end of the turn that carries it, which may not be the next one. */
export class PendingPrompt {
  readonly outcome: Promise<Outcome>;
  resolve!: (outcome: Outcome) => void;
  reject!: (error: unknown) => void;
  readonly #sentAt: Promise<number>;
  #entered = false;

  /** `sentAt` is where the transcript stood before it. */
  constructor(
    private readonly text: string,
    sentAt: Promise<number>,
  ) {
    this.outcome = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    this.#sentAt = sentAt.catch((error: unknown) => {
      this.reject(error);
      return Number.POSITIVE_INFINITY;
    });
  }

  /** Whether a message is this very prompt, which the editor shows already. */
  async isEcho({ kind, text }: Message, position: number): Promise<boolean> {
    if (this.#entered || kind !== "prompt" || text !== this.text) return false;
    this.#entered = position > (await this.#sentAt);
    return this.#entered;
  }

  /** A cancel also ends the wait for a prompt that no turn has carried yet. */
  async isAnsweredBy({ state }: Outcome, position: number): Promise<boolean> {
    return this.#entered || (state === "cancelled" && position > (await this.#sentAt));
  }
}
