import type { Key } from "node:readline";
import type { Child } from "../../../records.js";
import type { Link } from "../daemon-link.js";
import { Keyboard } from "../live/keyboard.js";
import { RequestPrompts } from "../live/request-prompts.js";
import { FRAME_MS, Screen } from "../live/screen.js";
import { stderr } from "../output.js";
import { ChatActions } from "./actions.js";
import { draftRows } from "./draft-rows.js";
import type { LeadOptions } from "./lead.js";
import { LineEditor } from "./line-editor.js";
import { statusLine } from "./status.js";

const FATAL_SIGNALS = ["SIGHUP", "SIGQUIT"] as const;

/** The chat on a terminal: the conversation scrolls above a status line and a prompt that is always open. */
export async function chatInteractively(link: Link, leadOptions: LeadOptions, lead: Child | undefined): Promise<void> {
  const screen = new Screen();
  const actions = new ChatActions(link, leadOptions, screen);
  const prompt = new Prompt(screen, actions, lead ? await actions.resume(lead) : []);
  try {
    await actions.left();
  } finally {
    prompt.close();
  }
  await actions.close();
}

/** The bottom of the screen, and what each key means there. */
class Prompt {
  readonly #requests: RequestPrompts;
  readonly #editor: LineEditor;
  readonly #restoreTerminal: () => void;
  readonly #ticker = setInterval(() => this.#draw(), FRAME_MS);
  #redraw: NodeJS.Immediate | undefined;
  #drawn = "";
  /** The request that was asking for words when the draft was begun. */
  #draftFor: string | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly actions: ChatActions,
    history: string[],
  ) {
    this.#requests = new RequestPrompts(screen, (answer) => actions.answer(answer));
    this.#editor = new LineEditor(history, this.#press, () => {
      this.#redraw ??= setImmediate(() => this.#draw());
    });
    process.on("SIGINT", this.#interrupt).on("SIGTERM", this.actions.leave);
    this.#restoreTerminal = takeTerminal(screen, (input) => this.#editor.feed(input));
    this.#draw();
  }

  close(): void {
    clearInterval(this.#ticker);
    clearImmediate(this.#redraw);
    this.#restoreTerminal();
    process.off("SIGINT", this.#interrupt).off("SIGTERM", this.actions.leave);
  }

  readonly #press = ({ name, ctrl, meta }: Key): boolean => {
    if (name === "escape" && this.#requests.wordsFor) this.#escape();
    else if (name === "escape") this.actions.cancel();
    else if (ctrl && name === "b") this.actions.promoteChildren();
    else if (ctrl && name === "d" && this.#editor.draft.text === "") this.actions.leave();
    else if ((name === "return" || name === "enter") && !meta) this.#submit();
    // Readline would act on these by itself, behind the screen's back.
    else return ctrl === true && (name === "z" || name === "c");
    return true;
  };

  readonly #interrupt = (): void => {
    const { text } = this.#editor.draft;
    this.#editor.clear();
    if (text !== "") return;
    if (this.actions.live) this.actions.cancel();
    else this.actions.leave();
  };

  /** Whether the draft is an answer or a reason. A prompt that was begun before the question came up is neither. */
  get #answering(): boolean {
    return this.#draftFor !== undefined && this.#draftFor === this.#requests.wordsFor;
  }

  /** A key for a permission takes Enter too, so that no letter of a prompt answers it. */
  #submit(): void {
    const { text } = this.#editor.draft;
    const word = text.trim();
    const wantsKey = this.#requests.current && !this.#requests.wordsFor;
    if (wantsKey && /^(y|yes|n|no|a|always|r)$/i.test(word)) this.#choose(word.charAt(0));
    else if (word === "/exit" || word === "/quit") this.actions.leave();
    else if (word === "") this.#editor.clear();
    else if (this.#answering) {
      this.#requests.say(word);
      this.#editor.clear();
    } else {
      this.#editor.commit();
      this.actions.send(text);
    }
  }

  #choose(key: string): void {
    if (!this.#requests.press(key)) return;
    this.#editor.clear();
    this.#draftFor = this.#requests.wordsFor;
  }

  #escape(): void {
    if (this.#answering) this.#editor.clear();
    this.#requests.escape();
  }

  #draw(): void {
    this.#redraw = undefined;
    const { tree, open, doing } = this.actions;
    this.#requests.update(open, true);
    const { prompt, wordsFor } = this.#requests;
    if (this.#editor.draft.text === "") this.#draftFor = wordsFor;
    const hint = this.#answering ? "" : stderr.colors.dim(wordsFor ? " · after this prompt" : " · then Enter");
    const above = ["", prompt ? prompt + hint : statusLine(tree, doing)];
    const { rows, caret } = draftRows(this.#editor.draft, stderr);
    const footer = JSON.stringify([above, rows, caret, stderr.columns]);
    if (footer !== this.#drawn) this.screen.setFooter([...above, ...rows], { ...caret, row: caret.row + above.length });
    this.#drawn = footer;
  }
}

/** Takes the terminal's keys, with pastes bracketed. The function that it returns gives it back, as any exit does. */
function takeTerminal(screen: Screen, onInput: (input: string) => void): () => void {
  let bracketed = false;
  const setOurs = (ours: boolean): void => {
    screen.setOurs(ours);
    if (ours !== bracketed) process.stderr.write(ours ? "\x1b[?2004h" : "\x1b[?2004l");
    bracketed = ours;
  };
  const keyboard = new Keyboard({ setOurs }, onInput);
  const giveBack = (): void => {
    process.off("exit", giveBack);
    for (const signal of FATAL_SIGNALS) process.off(signal, dieOf);
    setOurs(false);
    keyboard.close();
  };
  const dieOf = (signal: NodeJS.Signals): void => {
    giveBack();
    process.kill(process.pid, signal);
  };
  process.on("exit", giveBack);
  for (const signal of FATAL_SIGNALS) process.on(signal, dieOf);
  return giveBack;
}
