// A job's status for a colleague. Whatever a plan or an agent has said is in a code span, where it can neither be markup,
// mention anyone nor close an issue.
import { oneLine } from "../failures/printable.js";
import { counted, formatJobSpending, formatSpending } from "../format.js";
import { tallyOf } from "../records.js";
import type { Morning, MorningTask } from "./morning.js";

export function statusMarkdown({ summary, outcomes, tasks, flakes, branches }: Morning): string {
  const section = (heading: string, some: MorningTask[]): string[] =>
    some[0] ? [`#### ${heading}`, some.map(itemOf).join("\n")] : [];
  const others = tasks.filter(({ needsPerson }) => !needsPerson);
  const total = [
    `${counted(tasks.length, "task")}: ${tallyOf(outcomes)}`,
    formatJobSpending({ ...summary, uncounted: summary.uncounted?.map(code) }),
  ];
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
    ...section(
      "Others",
      others.filter(({ task }) => task.outcome !== "landed"),
    ),
  ].join("\n\n");
}

function itemOf({ task, size, marks, note }: MorningTask): string {
  const facts = [size && `+${size.added} -${size.removed}`, marks.join(", "), formatSpending(task.usage)].filter(
    Boolean,
  );
  const verdicts = task.verdicts.flatMap(({ gate, state }) =>
    gate === "git-scripts" && state === "passed" ? [] : `${gate} ${state}`,
  );
  return [
    [`- **${task.outcome}** ${code(task.key)} ${code(task.title)}`, ...facts].join(" · "),
    ...(task.commits && verdicts[0] ? [`  - Gates: ${verdicts.join(", ")}`] : []),
    ...[note, task.reason].flatMap((text) => (text ? `  - ${code(text)}` : [])),
  ].join("\n");
}

export function code(text: string): string {
  const line = oneLine(text) || "…";
  const fence = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)));
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}
