import { oneLine } from "../../../failures/printable.js";
import type { Requests } from "../../../supervisor/api.js";
import { answerMeant, commandsFor, numberedOptions } from "../../answers.js";
import type { Pending } from "../../pending.js";
import { ringBell, stderr } from "../output.js";
import { label } from "../view/children.js";
import { requestLine, requestView } from "../view/requests.js";
import type { Screen } from "./screen.js";

/** A key this soon after a request appeared, or after a stray key, was meant for something else. */
const READING_MS = 250;

export type Answer = Requests["answer"];

/** The requests of a tree, put to the person one at a time. */
export class RequestPrompts {
  /** The request that is being put. */
  current: Pending | undefined;
  readonly #seen = new Set<string>();
  #open: Pending[] = [];

  #quietSince = 0;
  #givingReason = false;

  constructor(
    private readonly screen: Screen,
    private readonly send: (answer: Answer) => void,
  ) {}

  /** The id of the current request, if it takes a line of text and not a key. */
  get wordsFor(): string | undefined {
    const request = this.current?.request;
    return request?.kind === "question" || this.#givingReason ? request?.id : undefined;
  }

  /** The footer's line while a request is put. */
  get prompt(): string | undefined {
    if (!this.current) return undefined;
    const { bold, dim, yellow } = stderr.colors;
    const [ask, keys] = this.#wording(this.current);
    const behind = this.#open.filter(({ request }) => !this.#seen.has(request.id)).length;
    const more = behind > 0 ? dim(` · ${behind} more`) : "";
    return `${yellow("?")} ${label(this.current.child)}: ${bold(ask)} ${keys}${more}`;
  }

  /** Without a keyboard, each request is a line with the command that answers it. */
  update(open: Pending[], canAsk: boolean): void {
    this.#open = open;
    if (this.current && !open.some(({ request }) => request.id === this.current?.request.id)) {
      this.#close(stderr.colors.dim("no longer open"));
    }
    for (const pending of open) {
      if (this.current || this.#seen.has(pending.request.id)) continue;
      this.#seen.add(pending.request.id);
      this.screen.printLines(canAsk ? requestView(pending, stderr) : requestLine(pending));
      ringBell();
      if (canAsk) this.current = pending;
      this.#quietSince = performance.now();
    }
  }

  /** A key for a permission. Says whether it was taken. */
  press(key: string): boolean {
    if (this.current?.request.kind !== "permission") return false;
    const letter = /^([ynar])[\r\n]?$/i.exec(key)?.[1]?.toLowerCase();
    if (!letter) this.#quietSince = performance.now();
    if (performance.now() - this.#quietSince < READING_MS) return false;
    const { green, red } = stderr.colors;
    if (letter === "r") this.#givingReason = true;
    else if (letter === "n") this.#answer({ allow: false }, red("denied"));
    else this.#answer({ allow: true, always: letter === "a" }, green(letter === "a" ? "always allowed" : "allowed"));
    return true;
  }

  /** The answer to a question, or the reason for a denial. */
  say(words: string): void {
    if (!this.current) return;
    const { green, red } = stderr.colors;
    const text = answerMeant(this.current.request, words);
    if (this.#givingReason) this.#answer({ allow: false, reason: text }, `${red("denied:")} ${oneLine(text)}`);
    else this.#answer({ text }, `${green("answered:")} ${oneLine(text)}`);
  }

  /** Goes back from a reason, or leaves a question open for another terminal. */
  escape(): void {
    if (this.#givingReason) this.#givingReason = false;
    else if (this.current) this.#close(`left open for ${commandsFor(this.current.request)}`);
  }

  #wording({ request }: Pending): [ask: string, keys: string] {
    if (this.#givingReason) return ["Why not?", "[Enter: deny, Esc: back]"];
    if (request.kind === "permission") return ["Allow?", "[y/n, a: always, r: deny with a reason]"];
    return ["Your answer?", `[${numberedOptions(request).length > 0 ? "a number or words, " : ""}Esc: later]`];
  }

  #answer(answer: Omit<Answer, "request">, verdict: string): void {
    if (this.current) this.send({ request: this.current.request.id, ...answer });
    this.#close(verdict);
  }

  #close(verdict: string): void {
    this.current = undefined;
    this.#givingReason = false;
    this.screen.printLines(`  ${verdict}`);
  }
}
