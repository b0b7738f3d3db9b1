import { type Lifecycle, printable } from "../../lifecycle/index.js";

const LONGEST_SUBJECT = 72;
const LONGEST_BODY = 4000;

/** The start of its task, its report, and a trailer that the report cannot forge. */
export function commitMessage({ store }: Lifecycle, id: string, given: string | undefined): string {
  const { task = "", run = 1, spec } = store.child(id) ?? {};
  const said = store.lastSaid(id, run);
  const report = printable(said ? store.text(id, said, LONGEST_BODY) : "").replace(/^(?=brood-child:)/gim, "> ");
  const parts = [given ?? subjectOf(printable(task)), report, `Brood-Child: ${id} (${spec?.agent})`];
  return `${parts
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n\n")}\n`;
}

/** All of a short task. Of a long one, its first sentence if that fits, and else the words that do. */
function subjectOf(task: string): string {
  const letters = [...task.replace(/^#+ /, "")];
  if (letters.length <= LONGEST_SUBJECT) return letters.join("");
  const start = letters.slice(0, LONGEST_SUBJECT).join("");
  return (
    /^(.{15,}?)[.!?] /.exec(start)?.[1] ??
    `${/^(.{30,}) /.exec(start)?.[1] ?? letters.slice(0, LONGEST_SUBJECT - 1).join("")}…`
  );
}
