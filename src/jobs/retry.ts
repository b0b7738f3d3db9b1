import { changeAgent, successorOf } from "../features/fallback/index.js";
import { type Call, type Core, changeOptions } from "../features/feature.js";
import { isDropped } from "../landing/index.js";
import { BroodError, type Child, type ChildRow, isLive } from "../lifecycle/index.js";
import { endingsOf } from "./place.js";
import { doneRuns, resume } from "./resume.js";

/** Resumes the children whose last runs failed or were cancelled without landing, all in one step, and gives them. */
export async function retry(call: Call & Core, children: ChildRow[], agent: string | undefined): Promise<Child[]> {
  const { life } = call;
  const by = call.actor();
  const ids = [...new Set(children.map(({ id }) => id))];
  while (endingsOf(life, ids).length > 0) await Promise.all(endingsOf(life, ids));

  const unfinished = ids
    .map((id) => life.child(id))
    .filter(
      (child) =>
        !child.damaged &&
        !isLive(child.state) &&
        !isDropped(call, child.id) &&
        !doneRuns(call, child).includes(child.run),
    );
  const closing = unfinished.find((child) => life.isClosing(child));
  if (closing) throw new BroodError("refused", `${closing.id} is being cancelled. Try again once that is done.`);
  const successors = agent === undefined ? [] : unfinished.map((child) => successorOf(call, child, agent));
  const resumed = unfinished.map(({ id }, at) => {
    if (successors[at]) changeAgent(life, id, successors[at]);
    changeOptions(life, id, { typed: by.child === undefined });
    return resume(call, id, "background", by);
  });
  await Promise.all(resumed);
  return unfinished.map(({ id }) => call.view(id));
}
