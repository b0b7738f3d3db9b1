import type { Shown } from "../../../supervisor/api.js";
import { formatTime, formatUsage, waitingPhrase } from "../../format.js";
import { type Pending, pendingOf } from "../../pending.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { print, printJson, stdout } from "../output.js";
import { stateLine } from "../view/children.js";
import { framed } from "../view/reports.js";
import { requestWithCommands } from "../view/requests.js";
import { oneLine } from "../view/text.js";

export const showCommand = new BroodCommand("show", "describe one child")
  .description("Describe one child, with its last report. The report stays in its inbox.")
  .childArgument("<id>")
  .json()
  .examples("brood show docs")
  .linkedAction(async (link, id: string, { json }: JsonOptions) => {
    const shown = await link.ask("show", { id });
    if (json) return printJson([{ ...shown.child, merge: shown.report?.merge }]);
    await print(describe(shown, await link.persist((api) => pendingOf(api, [shown.child]))));
  });

function describe({ child, report }: Shown, open: Pending[]): string {
  const facts = {
    task: child.task,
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
  const granted = (child.granted ?? []).map((grant) => ["granted", grant.replaceAll("\n", " ↵ ")] as const);
  const rows = [...Object.entries(facts), ...granted].filter(([, value]) => value);
  const lines = rows.map(([name, value = ""]) => `  ${stdout.colors.dim(name.padEnd(9))}${oneLine(value)}`);
  const heading = stateLine(child, stdout) + (child.waiting ? `, ${waitingPhrase(child.waiting)}` : "");
  const requests = open.map((pending) => requestWithCommands(pending, stdout));
  return [[heading, ...lines].join("\n"), ...requests, ...(report ? [framed(report, stdout)] : [])].join("\n\n");
}
