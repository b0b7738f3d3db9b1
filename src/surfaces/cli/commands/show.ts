import type { Shown } from "../../../supervisor/api.js";
import { formatTime, formatUsage, waitingPhrase } from "../../format.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { print, printJson, stdout } from "../output.js";
import { approvalLine, stateLine } from "../view/children.js";
import { framed } from "../view/reports.js";
import { oneLine } from "../view/text.js";

export const showCommand = new BroodCommand("show", "describe one child")
  .description("Describe one child, with its last report. The report stays in its inbox.")
  .childArgument("<id>")
  .json()
  .examples("brood show docs")
  .action(async (id: string, { json }: JsonOptions) => {
    const shown = await ask("show", { id });
    await (json ? printJson([{ ...shown.child, merge: shown.report?.merge }]) : print(describe(shown)));
  });

function describe({ child, task, report }: Shown): string {
  const facts = {
    task,
    agent: child.agent,
    model: child.model,
    folder: child.cwd,
    parent: child.parent,
    created: formatTime(child.createdAt),
    run: String(child.run),
    unread: child.unread > 0 ? String(child.unread) : undefined,
    usage: formatUsage(child.usage),
    tree: formatUsage(child.treeUsage) === formatUsage(child.usage) ? undefined : formatUsage(child.treeUsage),
  };
  return [
    stateLine(child, stdout) + (child.waiting ? `, ${waitingPhrase(child.waiting)}` : ""),
    ...Object.entries(facts).flatMap(([name, value]) =>
      value ? [`  ${stdout.colors.dim(name.padEnd(9))}${oneLine(value)}`] : [],
    ),
    ...(child.waiting?.request ? ["", approvalLine(child)] : []),
    ...(report ? ["", framed(report, stdout)] : []),
  ].join("\n");
}
