import { createInterface } from "node:readline/promises";
import { isWatched } from "./live/foreground.js";

/** Whether a person is there to read a question, and to type its answer. */
export function canAsk(): boolean {
  return isWatched() && process.stdin.isTTY;
}

/** Gives nothing after Ctrl-C or Ctrl-D. */
export async function answerTo(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const answer = await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  terminal.close();
  return answer?.trim();
}
