import type { ToolCall } from "../../../agents/tool-call.js";
import { toolCallLine } from "../../format.js";
import type { Display } from "../output.js";
import { clip, oneLine } from "./text.js";

interface Open {
  call: Partial<ToolCall>;
  shown: boolean;
}

/** One line a tool call. Agents announce a call before they know its arguments, so it is held until it starts. */
export class ToolLines {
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
