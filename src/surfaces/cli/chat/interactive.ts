import type { Key } from "node:readline";
import type { Child } from "../../../lifecycle/records.js";
import type { Link } from "../daemon-link.js";
import { Questions } from "../live/permission-prompts.js";
import { Screen } from "../live/screen.js";
import { FRAME_MS } from "../live/spinner.js";
import { stderr } from "../output.js";
import { draftRows } from "./draft-rows.js";
import { Editor } from "./line-editor.js";
import type { Opening } from "./lead.js";
import { Session } from "./actions.js";
import { statusLine } from "./status.js";
import { takeTerminal } from "./terminal.js";

/** The chat on a terminal: the conversation scrolls above a status line and a prompt that is always open. */
export async function converse(link: Link, opening: Opening, lead: Child | undefined): Promise<void> {
  const screen = new Screen();
  const session = new Session(link, opening, screen);
  const prompt = new Prompt(screen, session, lead ? await session.resume(lead) : []);
  try {
    await session.left();
  } finally {
    prompt.close();
  }
  await session.close();
}

/** The bottom of the screen, and what each key means there. */
class Prompt {
  readonly #questions: Questions;
  readonly #editor: Editor;
  readonly #giveBack: () => void;
  readonly #ticker = setInterval(() => this.#draw(), FRAME_MS);
  #redraw: NodeJS.Immediate | undefined;
  #drawn = "";

  constructor(
    private readonly screen: Screen,
    private readonly session: Session,
    history: string[],
  ) {
    this.#questions = new Questions(screen);
    this.#editor = new Editor(history, this.#press, () => {
      this.#redraw ??= setImmediate(() => this.#draw());
    });
    process.on("SIGINT", this.#interrupt).on("SIGTERM", this.#leave);
    this.#giveBack = takeTerminal(screen, (input: string) => this.#editor.feed(input));
    this.#draw();
  }

  close(): void {
    clearInterval(this.#ticker);
    clearImmediate(this.#redraw);
    this.#giveBack();
    process.off("SIGINT", this.#interrupt).off("SIGTERM", this.#leave);
  }

  readonly #press = ({ name, ctrl, meta }: Key): boolean => {
    if (name === "escape") this.session.cancel();
    else if (ctrl && name === "b") this.session.promoteChildren();
    else if (ctrl && name === "d" && this.#editor.draft.text === "") this.session.leave();
    else if ((name === "return" || name === "enter") && !meta) this.#submit();
    // Readline would act on these by itself, behind the screen's back.
    else return ctrl === true && (name === "z" || name === "c");
    return true;
  };

  readonly #interrupt = (): void => {
    const { text } = this.#editor.draft;
    this.#editor.clear();
    if (text !== "") return;
    if (this.session.live) this.session.cancel();
    else this.session.leave();
  };

  readonly #leave = (): void => this.session.leave();

  /** An answer takes Enter too: a question can come up while a prompt is being typed, and no letter of that answers it. */
  #submit(): void {
    const { text } = this.#editor.draft;
    const word = text.trim();
    if (this.#questions.prompt && /^(y|yes|n|no|a|always)$/i.test(word)) this.#answer(word.charAt(0));
    else if (word === "/exit" || word === "/quit") this.session.leave();
    else if (word === "") this.#editor.clear();
    else {
      this.#editor.commit();
      this.session.send(text);
    }
  }

  #answer(key: string): void {
    const answer = this.#questions.press(key);
    if (!answer) return;
    this.#editor.clear();
    this.session.answer(answer);
  }

  #draw(): void {
    this.#redraw = undefined;
    const { tree, doing } = this.session;
    this.#questions.update(tree, true);
    const question = this.#questions.prompt;
    const above = ["", question ? `${question} ${stderr.colors.dim("· then Enter")}` : statusLine(tree, doing)];
    const { rows, caret } = draftRows(this.#editor.draft, stderr);
    const footer = JSON.stringify([above, rows, caret, stderr.columns]);
    if (footer !== this.#drawn) this.screen.setFooter([...above, ...rows], { ...caret, row: caret.row + above.length });
    this.#drawn = footer;
  }
}
