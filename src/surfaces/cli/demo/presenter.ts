import { setTimeout as sleep } from "node:timers/promises";
import { BroodError } from "../../../lifecycle/failures/errors.js";
import type { Child, Message } from "../../../lifecycle/records.js";
import type { Api } from "../../../supervisor/api.js";
import type { Link } from "../daemon-link.js";
import { Cursor, listings } from "../follow.js";
import { print, type Surface, stdout, write } from "../output.js";
import { childTable } from "../view/children.js";
import { indent, wrap } from "../view/text.js";
import { TranscriptView } from "../view/transcript.js";

const MARGIN = "   ";
const { bold, cyan, dim } = stdout.colors;

/** Prints the demo, at a pace that a person can read. All that it shows is read from the daemon. */
export class Presenter {
  readonly surface: Surface = { colors: stdout.colors, columns: stdout.columns - MARGIN.length };
  readonly #cursors = new Map<string, Cursor>();
  #step = 0;

  constructor(
    private readonly link: Link,
    private readonly signal: AbortSignal,
  ) {}

  async heading(title: string): Promise<void> {
    await this.#pause(700);
    await print(`\n${cyan(bold(`${++this.#step}.`))} ${bold(title)}`);
  }

  say(text: string): Promise<void> {
    return this.show(wrap(text, Math.min(this.surface.columns, 100)).join("\n"));
  }

  async show(block: string): Promise<void> {
    await print(indent(block, MARGIN));
    await this.#pause(250);
  }

  /** Shows the command that a person would type, and makes the call that it makes. */
  async command<Result>(command: string, call: (api: Api) => Promise<Result>): Promise<Result> {
    await this.show(`${dim("$")} ${cyan(command)}`);
    return this.link.once(call);
  }

  async ps(): Promise<void> {
    const listing = await this.command("brood ps --all", (api: Api) => api.list({ all: true }));
    await this.show(childTable(listing, this.surface));
  }

  /** The child of that name, as soon as it exists and passes the test. */
  async until(name: string, passes: (child: Child) => boolean = () => true): Promise<Child> {
    for await (const { children } of listings(this.link, { all: true }, this.signal)) {
      const child = children.find((candidate: Child) => candidate.name === name);
      if (child && passes(child)) return child;
      if (children[0]?.state === "failed") break;
    }
    throw new BroodError("unavailable", `The demo's lead failed while "${name}" was awaited.`);
  }

  /** What these kinds of message have added to the child's transcript since it was last shown. */
  async transcript(name: string, ...kinds: Message["kind"][]): Promise<void> {
    const cursor = this.#cursors.get(name) ?? new Cursor(this.link, name);
    this.#cursors.set(name, cursor);
    const prefix = dim(`${name} │ `);
    const view = new TranscriptView({ colors: stdout.colors, columns: this.surface.columns - name.length - 3 });
    let text = "";
    for await (const messages of cursor.pages(false)) {
      for (const message of messages) if (kinds.includes(message.kind)) text += view.add(message);
    }
    for (const line of (text + view.end()).split("\n").filter(Boolean)) {
      const rows = wrap(line, this.surface.columns - name.length - 3);
      await write(`${indent(rows.join("\n"), MARGIN + prefix)}\n`);
      await this.#pause(120);
    }
  }

  /** Time to read, for a person only. */
  async #pause(milliseconds: number): Promise<void> {
    await sleep(process.stdout.isTTY ? milliseconds : 0, undefined, { signal: this.signal });
  }
}
