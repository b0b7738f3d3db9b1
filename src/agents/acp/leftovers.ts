import QuickLRU from "quick-lru";
import { type RunContext, sanitize, someOf } from "../../lifecycle/index.js";
import type { Branch, ProcessTree } from "../../system/tree.js";
import { dig, type Json } from "./json.js";

const MOST_NAMED = 3;
const LONGEST_NAME = 80;
const MOST_REMEMBERED = 1000;
const SHELL = /(?:^|[ /])(?:ba|da|z|k|fi)?sh(?: -\S+)* -[a-z]*c /;

/** Tells the commands that an agent has left running from its own helpers, MCP servers and language servers. */
export class Leftovers {
  readonly #since: () => Branch[];
  /** The text of the agent's latest shell commands. */
  readonly #commands = new QuickLRU<string, true>({ maxSize: MOST_REMEMBERED });

  /** Whatever runs already is not of this session. An agent is `known` to announce each command that it runs. */
  constructor(
    tree: ProcessTree,
    private readonly known: boolean,
    sandboxed: boolean,
  ) {
    this.#since = tree.watchBranches(sandboxed);
  }

  noteCall({ kind, title, rawInput }: Json): void {
    if (kind !== "execute") return;
    this.#commands.set(String(dig(rawInput, "command") ?? dig(rawInput, "cmd") ?? title).slice(0, 2000), true);
  }

  /** In a process that is `shared`, only a command's own words show whose it is. */
  warn(context: RunContext, { warm, shared }: { warm: boolean; shared: boolean }): void {
    if (this.known && this.#commands.size === 0) return;
    const left = this.#since().filter((branch) => (shared ? this.#wasAskedFor(branch) : this.#isCommand(branch)));
    const names = [...new Set(left.map(nameOf))];
    if (names.length === 0) return;
    const fate = warm || shared ? "will end with the agent's process" : "was ended with the run";
    context.warn(`What it left running ${fate}: ${someOf(names, MOST_NAMED)}.`);
  }

  /** A server talks to its parent over its standard streams, and a command that was left behind does not. */
  #isCommand(branch: Branch): boolean {
    if (branch.parent === "gone") return true;
    if (branch.piped) return false;
    const isShell = SHELL.test(branch.commands[0] ?? "");
    return isShell || this.#wasAskedFor(branch) || (!this.known && branch.parent === "root");
  }

  #wasAskedFor({ commands }: Branch): boolean {
    return commands.some((running) => [...this.#commands.keys()].some((asked) => asked.includes(running)));
  }
}

/** By what its shell runs, since agents wrap a command in much of their own. */
function nameOf({ commands }: Branch): string {
  const name = sanitize(commands.find((command) => !SHELL.test(command)) ?? commands[0] ?? "").replace(/\s+/g, " ");
  return `\`${name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name}\``;
}
