// A pull request's title and body. The body has one part that is broodkit's, and all else in it is a person's.

import { oneLine } from "../../failures/printable.js";
import { closingNothing, shortened } from "../../landing/index.js";
import { totalUsage } from "../../lifecycle/index.js";
import type { Outcomes } from "../../records.js";
import { digestOf } from "../jobs.js";
import type { Morning } from "../morning.js";
import { statusMarkdown } from "../status-markdown.js";
import type { Proposal } from "./proposal.js";

const BEGIN = "<!-- broodkit: begin. Write above or below this part, which is replaced. -->";
const END = "<!-- broodkit: end -->";
const OUR_PART = /^<!-- broodkit: begin.*\r?\n([\s\S]*?)^<!-- broodkit: end -->/m;
/** GitHub takes 65,536 characters, and Gitea on an older MySQL 65,535 bytes. */
const MOST_BYTES = 65_000;
const CUT = "The rest does not fit here. `brood status` shows every task.";

/** The job's status, less the tasks that belong to other pull requests. The morning must be cleared of secrets. */
export function describe(morning: Morning, { row, push }: Proposal): { title: string; status: string } {
  const isIn = ({ task }: Morning["tasks"][number]): boolean => push.children.includes(task.child ?? "");
  const tasks = morning.tasks.filter((line) => isIn(line) || (row.isWhole && line.task.outcome !== "landed"));
  const outcomes: Outcomes = {};
  for (const { task } of tasks) outcomes[task.outcome] = (outcomes[task.outcome] ?? 0) + 1;
  const usage =
    tasks.length < morning.tasks.length ? totalUsage(tasks.map(({ task }) => task.usage)) : morning.summary.usage;
  const branches = [{ name: row.branch, isGone: false }];
  const status = statusMarkdown({ ...morning, summary: { ...morning.summary, usage }, outcomes, tasks, branches });

  const [largest, ...others] = push.children
    .flatMap((child) => tasks.find(({ task }) => task.child === child) ?? [])
    .sort((a, b) => (b.size?.added ?? 0) - (a.size?.added ?? 0));
  const subject = shortened(oneLine(largest?.task.title ?? morning.summary.name));
  const title = others[0] ? `${subject}, and ${others.length} more` : subject;
  // A title has no code spans, and a squash makes a commit's message of the body, where those count for nothing.
  return { title: closingNothing(title).replace(/(?<!\w)@(?=\w)/g, "＠"), status: closingNothing(status) };
}

/**
 * The body with this status as broodkit's part. What a person wrote into that part is moved below it, and if they have
 * removed the part it stays away. `written` are the `lines` that came of the last call.
 */
export function bodyWith(status: string, body = "", written?: string[]): { body: string; lines: string[] } {
  const found = OUR_PART.exec(body);
  if (!found && written && body.trim()) return { body, lines: written };
  const before = found ? body.slice(0, found.index) : body.trim() && `${body}\n\n`;
  const isOurs = new Set(written);
  const inserted = written && found?.[1]?.split(/\r?\n/).filter((line) => line.trim() && !isOurs.has(lineId(line)));
  const after =
    (inserted?.[0] ? `\n\n${inserted.join("\n")}` : "") + (found ? body.slice(found.index + found[0].length) : "");

  let room = MOST_BYTES - Buffer.byteLength([before, BEGIN, CUT, END, after].join("\n\n"));
  if (room < 0) return { body, lines: written ?? [] };
  const all = status.split("\n");
  const kept = all.filter((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room >= 0;
  });
  const lines = kept.length < all.length ? [...kept, "", CUT] : kept;
  return { body: `${before}${[BEGIN, "", ...lines, "", END].join("\n")}${after}`, lines: lines.map(lineId) };
}

function lineId(line: string): string {
  return digestOf(line.trim()).slice(0, 8);
}
