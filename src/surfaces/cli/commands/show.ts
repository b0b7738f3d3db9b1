import { oneLine, printable } from "../../../failures/printable.js";
import { formatTime, formatUsage, waitingPhrase } from "../../../format.js";
import type { Task, Verdict } from "../../../records.js";
import type { Shown } from "../../../supervisor/api.js";
import { type Pending, pendingOf } from "../../pending.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { print, printJson, stdout } from "../output.js";
import { stateLine } from "../view/children.js";
import { framed } from "../view/reports.js";
import { requestWithCommands } from "../view/requests.js";
import { indent } from "../view/text.js";

export const showCommand = new BroodCommand("show", "describe one child")
  .description("Describe one child, with its verdicts, its commits and its last report. The report stays in its inbox.")
  .childArgument("<id>")
  .json()
  .examples("brood show docs")
  .linkedAction(async (link, id: string, { json }: JsonOptions) => {
    const shown = await link.ask("show", { id });
    if (json) return printJson([{ ...shown.child, merge: shown.report?.merge, ...workOf(shown) }]);
    await print(describe(shown, await link.persist((api) => pendingOf(api, [shown.child]))));
  });

function describe({ child, report, task }: Shown, open: Pending[]): string {
  const facts = {
    task: child.task,
    agent: child.agent,
    model: child.model,
    folder: child.cwd,
    parent: child.parent,
    created: formatTime(child.createdAt),
    run: String(child.run),
    outcome: task?.outcome,
    evidence: task?.evidence,
    commits: task?.commits && `${task.commits.map((commit) => commit.slice(0, 12)).join(", ")} on ${task.branch}`,
    resume: child.resume,
    unread: child.unread > 0 ? String(child.unread) : undefined,
    usage: formatUsage(child.usage),
    tree: formatUsage(child.treeUsage) === formatUsage(child.usage) ? undefined : formatUsage(child.treeUsage),
  };
  const granted = (child.granted ?? []).map((grant) => ["granted", grant.replaceAll("\n", " ↵ ")] as const);
  const rows = [...Object.entries(facts), ...granted].filter(([, value]) => value);
  const lines = rows.map(([name, value = ""]) => `  ${stdout.colors.dim(name.padEnd(9))}${oneLine(value)}`);
  const heading = stateLine(child, stdout) + (child.waiting ? `, ${waitingPhrase(child.waiting)}` : "");
  const requests = open.map((pending) => requestWithCommands(pending, stdout));
  return [
    [heading, ...lines, ...(task?.verdicts.flatMap(verdictLines) ?? [])].join("\n"),
    ...requests,
    ...(report ? [framed(report, stdout)] : []),
  ].join("\n\n");
}

function workOf({ task }: Shown): Partial<Task> {
  const { outcome, evidence, commits, verdicts } = task ?? {};
  return { outcome, evidence, commits, verdicts };
}

/** A verdict, above what its gate said, such as the reviewer's words. */
function verdictLines({ gate, state, detail = "" }: Verdict): string[] {
  const said = printable(detail).trim();
  return [`  ${stdout.colors.dim(gate.padEnd(8))} ${state}`, ...(said ? [indent(said, " ".repeat(11))] : [])];
}
