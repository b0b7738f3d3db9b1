import { useRef, useState } from "preact/hooks";
import { type Answer, pause, persist } from "../daemon/calls.js";
import { useOutdating, useWork } from "../daemon/polls.js";
import type { TaskLine } from "./task-line.js";

export type Preview = Answer<"preview">;

/** A person may edit a worktree, which nobody announces. So each is read again this often, if that takes little time. */
export const RENEWAL_MS = 5000;

/** By child and run, the tree that was first shown in a row, or last on the child's own page. */
export const shownTrees = new Map<string, string | undefined>();

/** Whether a row's change is no longer the one that the person has seen. A row cannot show the new one. */
export function hasMovedOn({ child, run }: TaskLine, { tree }: Preview): boolean {
  const key = `${child} ${run}`;
  if (!shownTrees.has(key)) shownTrees.set(key, tree);
  return tree !== undefined && shownTrees.get(key) !== tree;
}

/** What a merge of each row with work would be about. They are read in turn, from the top, and anew after `version` changes. */
export function usePreviews(
  lines: TaskLine[],
  version: unknown,
): (line: TaskLine) => Preview | "unreadable" | undefined {
  const previews = useRef(new Map<string, Preview | "unreadable">()).current;
  const [, redraw] = useState({});
  const wanted = lines.filter(({ hasWork }) => hasWork);
  const untilOutdated = useOutdating(version, RENEWAL_MS);
  useWork(
    async (signal) => {
      for (let due = wanted.filter((line) => !previews.has(keyOf(line))); ; due = wanted) {
        const [began, outdated] = [performance.now(), untilOutdated(signal)];
        for (const line of due) {
          const found = await persist("preview", () => ({ id: line.child, stat: true }), signal).catch(
            () => "unreadable" as const,
          );
          signal.throwIfAborted();
          previews.set(keyOf(line), found);
          redraw({});
        }
        await Promise.all([outdated, pause(5 * (performance.now() - began), signal)]);
      }
    },
    [wanted.map(keyOf).join()],
  );
  return (line) => (line.hasWork ? previews.get(keyOf(line)) : undefined);
}

function keyOf({ child, version }: TaskLine): string {
  return `${child} ${version}`;
}
