import { BroodError, messageOf } from "../lifecycle/index.js";

const ELSEWHERE = "or set BROOD_HOME to another folder";

/** By SQLite's words, which both bindings pass on. */
const WAYS_OUT: [RegExp, string][] = [
  [/is full|I\/O error/, `The disk is full or failing. Free some space, ${ELSEWHERE}`],
  [/locked/, "Another program is writing to it. Close that program"],
  [/readonly|unable to open|permission denied/i, `Make it and its folder writable, ${ELSEWHERE}`],
  [
    /not a database|malformed|no such (table|column)/,
    `It is damaged. Restore it from a backup, move it aside to start afresh, ${ELSEWHERE}`,
  ],
];

export function storeFault(path: string, error: unknown): BroodError {
  if (error instanceof BroodError) return error;
  const cause = messageOf(error);
  const wayOut = WAYS_OUT.find(([sign]) => sign.test(cause))?.[1] ?? `Try again, ${ELSEWHERE}`;
  return new BroodError(
    "unavailable",
    `Cannot use the store ${path}: ${cause}. ${wayOut}. What was stored has not been changed.`,
  );
}
