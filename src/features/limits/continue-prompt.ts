import { type Lifecycle, promptAgain, type Run, readChain } from "../../lifecycle/index.js";
import { runnerOf } from "../feature.js";

/** Tells a run to go on after a failure. An ACP agent has its session or a digest; a function is told the task here. */
export function promptToContinue(life: Lifecycle, run: Run, text: string): void {
  const { id } = run.child;
  const isFunction = runnerOf(life.child(id)) === null;
  const history = isFunction ? [...readChain(life.store, id)] : [];
  const task = history.find((each) => each.kind === "prompt" && each.child === id && each.run === run.row.number);
  promptAgain(life, run, task ? `${text}\n\nThe task was:\n\n${task.text}` : text);
}
