// A job's status for a colleague. Whatever a plan or an agent has said is in a code span, where it can neither be markup,
// mention anyone nor close an issue.
import { oneLine } from "../failures/printable.js";
import { counted, formatJobSpending, formatTaskSpending } from "../format.js";
import { type Evidence, type Job, tallyOf, type Verdict } from "../records.js";
import type { Morning, MorningTask } from "./morning.js";

const MEANINGS: Record<Evidence, string> = {
  proven: "a new test fails on the old code",
  untested: "no test shows the change",
  "changes-tests": "tests were changed or removed, so read those first",
};

export function statusMarkdown({ summary, outcomes, tasks, flakes, branches }: Morning): string {
  const section = (heading: string, some: MorningTask[]): string[] =>
    some[0] ? [`#### ${heading}`, some.map((task) => itemOf(task, summary)).join("\n")] : [];
  const others = tasks.filter(({ needsPerson }) => !needsPerson);
  const total = [
    `${counted(tasks.length, "task")}: ${tallyOf(outcomes)}`,
    formatJobSpending({ ...summary, uncounted: summary.uncounted?.map(code) }),
  ];
  const legend = Object.entries(MEANINGS).flatMap(([evidence, meaning]) =>
    tasks.some(({ marks }) => marks.includes(evidence)) ? `*${evidence}* means that ${meaning}.` : [],
  );
  return [
    `### Job ${code(summary.name)}${branches[0] ? `, on ${branches.map(({ name }) => code(name)).join(", ")}` : ""}`,
    `${total.filter(Boolean).join(" · ")}${flakes[0] ? " · a check was flaky" : ""}`,
    ...section(
      "Needs a person",
      tasks.filter(({ needsPerson }) => needsPerson),
    ),
    ...section(
      "Landed, the riskiest first",
      others.filter(({ task }) => task.outcome === "landed"),
    ),
    ...(legend[0] ? [legend.join(" ")] : []),
    ...section(
      "Others",
      others.filter(({ task }) => task.outcome !== "landed"),
    ),
  ].join("\n\n");
}

function itemOf({ task, size, marks, note, terms }: MorningTask, job: Job): string {
  const facts = [
    size && `+${size.added} -${size.removed}`,
    marks.join(", "),
    formatTaskSpending(task.usage, job),
  ].filter(Boolean);
  const verdicts = task.verdicts.flatMap((verdict) => wordsFor(verdict, Boolean(terms?.check?.trim())));
  return [
    [`- **${task.outcome}** ${code(task.key)} ${code(task.title)}`, ...facts].join(" · "),
    ...(task.commits && verdicts[0] ? [`  - Gates: ${verdicts.join(", ")}`] : []),
    ...[note, task.reason].flatMap((text) => (text ? `  - ${code(text)}` : [])),
  ].join("\n");
}

/** The passes that tell a reader nothing of the work are left out, and the last gate goes by what it ran. */
function wordsFor({ gate, state }: Verdict, hasCheck: boolean): string[] {
  const isQuiet = gate === "git-scripts" || gate === "result" || (gate === "merge" && !hasCheck);
  if (isQuiet && state === "passed") return [];
  return [`${gate === "merge" ? "the branch's check" : gate} ${state === "flaky" ? "was flaky" : state}`];
}

export function code(text: string): string {
  const line = oneLine(text) || "…";
  const fence = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)));
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}
