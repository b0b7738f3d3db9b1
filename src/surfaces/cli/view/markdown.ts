import { oneLine, printable } from "../../../failures/printable.js";
import { formatUsage } from "../../../format.js";
import type { Child, Message, Report } from "../../../records.js";
import { plain } from "../output.js";
import { indent } from "./text.js";
import { TranscriptView } from "./transcript.js";

/**
 * One child's messages, given in order, as a section of a Markdown document. What others wrote is quoted or set as
 * code, so it can neither pass for one of the document's headings nor leave a fence open over the rest.
 */
export class MarkdownView {
  readonly #lines = new TranscriptView(plain);
  #held: { kind: Message["kind"]; text: string } | undefined;
  #heading: string;

  /** `depth` is how far below the document's first child this one is. */
  constructor({ id, name, agent, model, parent, state, usage }: Child, depth: number) {
    const facts = [code(agent), model && code(model), state, parent && `child of ${parent}`, formatUsage(usage)];
    const title = name ? `${code(name)} (${id})` : id;
    this.#heading = `${"#".repeat(Math.min(depth + 1, 6))} ${title}\n\n${facts.filter(Boolean).join(" · ")}\n\n`;
  }

  add(message: Message): string {
    const { kind, text = "" } = message;
    if (kind === "prompt") return this.end() + quoted("Prompt", text);
    if (kind === "report" || kind === "outcome") return this.end() + reportBlock(kind, message.data as Report);
    if (message.opens && this.#held?.kind === kind) return this.#release() + this.#hold(kind, text);
    if (kind === "text" || kind === "thought") return this.#hold(kind, text);
    return this.#hold("tool", this.#lines.add(message));
  }

  end(): string {
    return this.#hold("tool", this.#lines.end()) + this.#release();
  }

  /** Pieces of one kind make one block. */
  #hold(kind: Message["kind"], text: string): string {
    if (text === "") return "";
    const finished = this.#held?.kind === kind ? "" : this.#release();
    this.#held = { kind, text: (this.#held?.text ?? "") + text };
    return finished;
  }

  #release(): string {
    const { kind, text = "" } = this.#held ?? {};
    const heading = this.#heading;
    this.#held = undefined;
    this.#heading = "";
    return heading + (kind === "tool" ? fenced(text) : quoted(kind === "thought" ? "Thought" : "Agent", text));
  }
}

function reportBlock(kind: "report" | "outcome", report: Report): string {
  const ending = report.state === "failed" ? `failed (${report.error.kind})` : report.state;
  const title = kind === "report" ? `Report from ${report.child}: ${ending}` : `Run ${report.run} ${ending}`;
  const parts = [
    kind === "report" && report.text,
    report.state === "failed" && report.error.message,
    ...(report.warnings ?? []).map((warning) => `Warning: ${warning}`),
  ];
  return quoted(title, parts.filter(Boolean).join("\n\n")) || `**${title}**\n\n`;
}

function quoted(title: string, text: string): string {
  const body = printable(text).replace(/^\s*\n/, "");
  return body.trim() && `**${title}**\n\n${indent(body.trimEnd(), "> ")}\n\n`;
}

function fenced(text: string): string {
  const fence = "`".repeat(Math.max(3, longestTicks(text) + 1));
  return `${fence}text\n${text.trim()}\n${fence}\n\n`;
}

function code(text: string): string {
  const line = oneLine(text);
  const ticks = "`".repeat(longestTicks(line) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, ticks) => Math.max(longest, ticks.length), 0);
}
