import { Keyboard } from "../live/keyboard.js";
import type { Screen } from "../live/screen.js";

const FATAL_SIGNALS = ["SIGHUP", "SIGQUIT"] as const;

/** Takes the terminal's keys, with pastes bracketed. The function that it returns gives it back, as any exit does. */
export function takeTerminal(screen: Screen, onInput: (input: string) => void): () => void {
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
