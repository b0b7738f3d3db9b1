import { addAbortListener } from "node:events";
import { unlessHalted } from "../../lifecycle/index.js";
import type { Change } from "../../worktrees/index.js";
import { whyStopped } from "../attempts.js";
import type { Attempt } from "../gate.js";
import { resultWithoutQueue } from "./candidate.js";
import { type Entry, entryOf, isOpen, openEntry, type Terms, termsOf, updateEntry } from "./entries.js";
import { conflictsLeft } from "./mend.js";
import { answerEntry, isMoving } from "./moves.js";
import { mergeQueue } from "./queue.js";

/**
 * Puts a change in the queue, unless it is there from before a restart, and gives its entry once that is answered. If
 * the attempt is stopped, the change is withdrawn, though not while the branch is being moved to it.
 */
export async function waitInQueue(attempt: Attempt, change: Change | undefined): Promise<Partial<Entry>> {
  const { core, child, scope, run } = attempt;
  const { life } = core;
  const conflicts = change ? await conflictsLeft(attempt, change) : [];
  const earlier = entryOf(core, child);
  const terms = termsOf(core, child) as Terms;
  const entry =
    earlier && isOpen(earlier)
      ? earlier
      : openEntry(core, { child, terms, state: "asked", isMending: earlier?.isMending });
  const isNew = entry.state === "asked" || entry.state === "judging";
  if (isNew) {
    updateEntry(core, child, { state: "queued", change });
    const result = resultWithoutQueue(change);
    if (result) answerEntry(core, child, result);
    else if (conflicts[0]) answerEntry(core, child, { state: "conflict", with: "commits", files: conflicts }, "");
  }
  if (isNew && run && entryOf(core, child)?.state === "queued") mergeQueue(core).join(entry);
  else mergeQueue(core).wake(entry);

  function answered(): Partial<Entry> | undefined {
    const isQueued = entryOf(core, child)?.state === "queued";
    if (isQueued && (!scope.signal.aborted || isMoving(core, child))) return undefined;
    if (isQueued) answerEntry(core, child, { state: "refused", reason: whyStopped(attempt) });
    return entryOf(core, child) ?? {};
  }
  const stopping = addAbortListener(scope.signal, () =>
    unlessHalted(life, () => life.changes.announce(`state:${child}`)),
  );
  // The time in the queue does not count towards a timeout.
  const resumptions = [run?.deadline?.hold(), run?.waitOn({ on: "merge" })];
  try {
    return await life.changes.until(`state:${child}`, answered);
  } finally {
    stopping[Symbol.dispose]();
    for (const resume of resumptions) resume?.();
  }
}
