import type { ToolCall } from "../../../agents/tool-call.js";
import { oneLine, printable } from "../../../failures/printable.js";
import { toolCallLine } from "../../../format.js";
import type { Message, Report } from "../../../records.js";
import type { Display } from "../output.js";
import { stateLabel } from "./children.js";
import { reportRemarks } from "./reports.js";
import { clip, indent } from "./text.js";

/** Turns one child's messages, given in order, into text to append. Nothing it has returned needs redrawing. */
export class TranscriptView {
  readonly tools: ToolLines;
  #last: Message["kind"] | undefined;
  #midLine = false;
  /** A new message has begun, and none of it is shown yet. */
  #opening = false;

  constructor(private readonly display: Display) {
    this.tools = new ToolLines(display);
  }

  add(message: Message): string {
    if (message.opens) this.#opening = true;
    if (message.kind === "text" || message.kind === "thought") return this.#stream(message.kind, message.text ?? "");
    const unfinished = message.kind === "outcome" ? this.#block("tool", this.tools.flush()) : "";
    return unfinished + this.#block(message.kind, this.#draw(message));
  }

  /** What is still held back, and the end of the last line. */
  end(): string {
    return this.#block("tool", this.tools.flush()) + this.#endLine();
  }

  #draw({ kind, text = "", data, run }: Message): string {
    const { colors, columns } = this.display;
    switch (kind) {
      case "prompt":
        return indent(printable(text).trimEnd(), colors.cyan("> "));
      case "tool":
        return this.tools.add(data, text);
      case "report": {
        const report = data as Report;
        const gist = oneLine(report.state === "failed" ? report.error.message : report.text.slice(0, 400));
        const heading = `← ${report.child} (${oneLine(report.agent)}) ${stateLabel(report.state, this.display)}`;
        return clip(gist ? `${heading}: ${colors.dim(gist)}` : heading, Math.min(columns, 200));
      }
      case "outcome": {
        const report = data as Report;
        const ending = `${colors.dim(`Run ${run}`)} ${stateLabel(report.state, this.display)}`;
        return [ending, ...reportRemarks(report, this.display)].join("\n");
      }
      default:
        return planOf(data, this.display) ?? (text && this.#dimmed(`· ${printable(text).trimEnd()}`));
    }
  }

  #stream(kind: "text" | "thought", piece: string): string {
    const goesOn = kind === this.#last && !this.#opening;
    const text = goesOn ? printable(piece) : printable(piece).replace(/^\s*\n/, "");
    if (text === "") return "";
    const gap = goesOn ? "" : this.#gapBefore(kind);
    this.#midLine = !text.endsWith("\n");
    return gap + (kind === "thought" ? this.#dimmed(text) : text);
  }

  #block(kind: Message["kind"], lines: string): string {
    return lines && `${this.#gapBefore(kind)}${lines}\n`;
  }

  #gapBefore(kind: Message["kind"]): string {
    const blank = this.#last !== undefined && (this.#last !== kind || this.#opening);
    this.#opening = false;
    this.#last = kind;
    return this.#endLine() + (blank ? "\n" : "");
  }

  #endLine(): string {
    const ending = this.#midLine ? "\n" : "";
    this.#midLine = false;
    return ending;
  }

  /** Line by line, so that a line can be moved or prefixed on its own. */
  #dimmed(text: string): string {
    return text.replace(/.+/g, (line: string) => this.display.colors.dim(line));
  }
}

function planOf(data: unknown, { colors }: Display): string | undefined {
  const plan = (data as { plan?: unknown } | undefined)?.plan;
  if (!Array.isArray(plan)) return undefined;
  const steps = plan.map((entry) => {
    const step = oneLine(String(entry?.content ?? ""));
    if (entry?.status === "completed") return `  ${colors.green("✓")} ${colors.dim(step)}`;
    return entry?.status === "in_progress" ? `  ${colors.cyan("▸")} ${step}` : `  ${colors.dim("○")} ${step}`;
  });
  return steps.length > 0 ? [colors.bold("Plan"), ...steps].join("\n") : "";
}

interface Open {
  call: Partial<ToolCall>;
  shown: boolean;
}

/** One line a tool call. Agents announce a call before they know its arguments, so it is held until it starts. */
class ToolLines {
  readonly #open = new Map<unknown, Open>();

  constructor(private readonly display: Display) {}

  /** The newest call that has not finished. */
  get running(): string | undefined {
    const newest = [...this.#open.values()].at(-1);
    return newest && describe(newest.call);
  }

  /** The line that this message calls for, if any. A function agent's data can be anything. */
  add(data: unknown, text: string): string {
    const update: Partial<ToolCall> = typeof data === "object" && data !== null ? data : {};
    if (update.toolCallId === undefined) return this.#line({ title: text, ...update });
    const open = this.#open.get(update.toolCallId) ?? { call: {}, shown: false };
    this.#open.set(update.toolCallId, open);
    const given = Object.entries(update).filter(([, value]) => value !== null);
    const { status = "pending" } = Object.assign(open.call, Object.fromEntries(given));
    if (status === "completed" || status === "failed") this.#open.delete(update.toolCallId);
    if (status === "pending" || (open.shown && status !== "failed")) return "";
    open.shown = true;
    return this.#line(open.call);
  }

  /** The calls that never started. */
  flush(): string {
    const held = [...this.#open.values()].filter((open) => !open.shown);
    this.#open.clear();
    return held.map((open) => this.#line(open.call)).join("\n");
  }

  #line(call: Partial<ToolCall>): string {
    const { colors, columns } = this.display;
    const line = call.status === "failed" ? `${colors.red("✗ failed:")} ` : `${colors.cyan("●")} `;
    return clip(line + describe(call), columns);
  }
}

function describe({ title, kind, rawInput, locations }: Partial<ToolCall>): string {
  const name = oneLine(String(title || kind || "tool"));
  const subject = (rawInput as { command?: unknown } | undefined)?.command ?? locations?.[0]?.path;
  return toolCallLine(name, typeof subject === "string" ? oneLine(subject) : "");
}
