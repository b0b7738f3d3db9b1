import { openSync } from "node:fs";
import { ReadStream } from "node:tty";
import { inForeground } from "./foreground.js";

export const CTRL_B = "\x02";
const CTRL_C = "\x03";
const CTRL_Z = "\x1a";

/** Single key presses from the terminal. Ctrl-C and Ctrl-Z keep their usual meanings. */
export class Keyboard {
  readonly #input = openTerminal();
  listening = false;

  /** `screen` hears when the terminal passes to the shell, and when it comes back. */
  constructor(
    private readonly screen: { setOurs(ours: boolean): void },
    onKey: (key: string) => void,
  ) {
    this.#input?.on("error", () => this.#input?.destroy());
    this.#input?.setEncoding("utf8").on("data", (key: string) => {
      if (key.includes(CTRL_C)) process.kill(process.pid, "SIGINT");
      else if (key === CTRL_Z) this.#suspend();
      // A paste arrives as one long "key", and so answers no question.
      else onKey(key);
    });
    process.on("SIGCONT", this.#listenIfForeground);
    this.#listenIfForeground();
  }

  close(): void {
    process.off("SIGCONT", this.#listenIfForeground);
    this.#release();
    // Standard input may serve the next keyboard.
    if (this.#input === process.stdin) process.stdin.removeAllListeners("data");
    else this.#input?.destroy();
  }

  /** The system stops a background job that reads the terminal or sets its mode. */
  readonly #listenIfForeground = (): void => {
    const ours = inForeground();
    this.screen.setOurs(ours);
    this.listening = ours && this.#input !== undefined;
    if (this.listening) this.#input?.setRawMode(true).resume();
    else this.#input?.pause();
  };

  #release(): void {
    if (this.listening && !this.#input?.destroyed) this.#input?.setRawMode(false).pause();
    this.listening = false;
  }

  #suspend(): void {
    this.#release();
    this.screen.setOurs(false);
    process.kill(process.pid, "SIGTSTP");
    this.#listenIfForeground();
  }
}

/** When stdout is piped the keys may be a pager's. When stdin was the prompt, they are still on /dev/tty. */
function openTerminal(): ReadStream | undefined {
  if (!process.stdout.isTTY) return undefined;
  if (process.stdin.isTTY) return process.stdin;
  try {
    return new ReadStream(openSync("/dev/tty", "r"));
  } catch {
    return undefined;
  }
}
