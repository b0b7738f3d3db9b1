import { printable } from "../../../lifecycle/failures/printable.js";
import type { Child } from "../../../lifecycle/records.js";
import { stderr } from "../output.js";
import { openRequests, type PermissionRequest } from "../progress.js";
import { approvalLine, label } from "../view/children.js";
import { indent } from "../view/text.js";
import type { Screen } from "./screen.js";

/** A key this soon after a question appeared was meant for the one before it. */
const READING_MS = 250;

/** The permission requests of a tree, put to the person one at a time. */
export class PermissionPrompts {
  readonly #seen = new Set<string>();
  #current: (PermissionRequest & { askedAt: number }) | undefined;

  constructor(private readonly screen: Screen) {}

  /** The footer's line while a question is open. */
  get prompt(): string | undefined {
    const { bold, yellow } = stderr.colors;
    return this.#current && `${yellow("?")} ${label(this.#current.child)}: ${bold("Allow? [y/n, a: always]")}`;
  }

  /** What the open question is about, for a view in which it would scroll away. */
  get subject(): string | undefined {
    return this.#current && printable(this.#current.child.waiting?.asks ?? "a permission");
  }

  /** Without a keyboard, each request is shown with the command that answers it. */
  update(children: Child[], canAsk: boolean): void {
    const open = openRequests(children);
    if (this.#current && !open.some(({ id }: PermissionRequest) => id === this.#current?.id)) {
      this.#close(stderr.colors.dim("no longer open"));
    }
    for (const request of open) {
      if (this.#current || this.#seen.has(request.id)) continue;
      this.#seen.add(request.id);
      if (canAsk) this.#ask(request);
      else this.screen.printLines(approvalLine(request.child));
    }
  }

  /** The answer that this key gives, if it gives one. */
  press(key: string): { request: string; allow: boolean; always: boolean } | undefined {
    const current = this.#current;
    if (!current || !/^[yna][\r\n]?$/i.test(key) || performance.now() - current.askedAt < READING_MS) return undefined;
    const allow = /^[ya]/i.test(key);
    this.#close(allow ? stderr.colors.green("allowed") : stderr.colors.red("denied"));
    return { request: current.id, allow, always: /^a/i.test(key) };
  }

  #ask(request: PermissionRequest): void {
    const { bold, yellow } = stderr.colors;
    const { child } = request;
    this.#current = { ...request, askedAt: performance.now() };
    // Whole, never cut to the window: the person must see all that they allow.
    const asks = indent(printable(child.waiting?.asks ?? "a permission"));
    this.screen.printLines(`${yellow("?")} ${bold(label(child))} asks for\n${asks}`);
  }

  #close(verdict: string): void {
    this.#current = undefined;
    this.screen.printLines(`  ${verdict}`);
  }
}
