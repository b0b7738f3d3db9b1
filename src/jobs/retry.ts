import { changeAgent, successorOf } from "../features/fallback/index.js";
import { type Call, type Core, changeOptions } from "../features/feature.js";
import { BroodError, type Child, type ChildRow, isLive } from "../lifecycle/index.js";
import { endingOf } from "./place.js";
import { doneRuns, resume } from "./resume.js";

/** Resumes the children whose last runs failed or were cancelled without landing, all in one step, and gives them. */
export async function retry(call: Call & Core, children: ChildRow[], agent: string | undefined): Promise<Child[]> {
  const { life } = call;
  const by = call.actor();
  const ids = [...new Set(children.map(({ id }) => id))];
  const endings = (): Promise<void>[] => ids.flatMap((id) => endingOf(life, id) ?? []);
  while (endings().length > 0) await Promise.all(endings());

  const unfinished = ids
    .map((id) => life.child(id))
    .filter((child) => !child.damaged && !isLive(child.state) && !doneRuns(call, child).includes(child.run));
  const closing = unfinished.find((child) => life.isClosing(child));
  if (closing) throw new BroodError("refused", `${closing.id} is being cancelled. Try again once that is done.`);
  const successors = unfinished.map((child) =>
    agent === undefined ? undefined : successorOf(call, call, child, agent),
  );
  const resumed = unfinished.map(({ id }, at) => {
    if (successors[at]) changeAgent(life, id, successors[at]);
    changeOptions(life, id, { typed: by.child === undefined });
    return resume(call, id, "background", by);
  });
  await Promise.all(resumed);
  return unfinished.map(({ id }) => call.view(id));
}
