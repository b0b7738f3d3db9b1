// `brood pr`: works out what to push, pushes it, and opens or updates the pull requests.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { BroodError, messageOf } from "../../lifecycle/index.js";
import type { PullRequest } from "../../records.js";
import { exclusively } from "../../system/mutex.js";
import { clearSecrets, morningOf } from "../morning.js";
import { proposeEach } from "./each/index.js";
import type { Forge, Pull } from "./forge/forge.js";
import { ForgeError } from "./forge/rest.js";
import { notePull } from "./note-pull.js";
import type { Proposal, Proposals } from "./proposal.js";
import { fetchTips, lastFetchedTips, push, type RemoteTips } from "./remote.js";
import { forgetPullRow, openRowsOf, type PullRow, pullRowsOf, TASK_PULLS, updatePullRow } from "./tables.js";
import type { Target } from "./target.js";
import { proposeBranch } from "./whole-branch.js";
import { bodyWith, describe } from "./wording.js";

interface PublishOptions {
  each?: boolean;
  draft?: boolean;
  dryRun?: boolean;
  /** The person has named the base, so an open pull request is moved to it. */
  base?: string;
  /** No pull request is opened. */
  onlyOpen?: boolean;
}

export interface Published extends Pick<Proposals, "notes" | "leftOut"> {
  pullRequests: (PullRequest & { title: string; body: string; isNew: boolean })[];
}

const MOST_TRIES = 3;

export function publish(target: Target, options: PublishOptions): Promise<Published> {
  return exclusively(`pull requests of ${target.job.id}`, async () => {
    // Someone may push while the checks run. Then all is worked out again.
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const open = target.forge ? await readPulls(target, target.forge) : [];
      const tips = await (options.dryRun ? lastFetchedTips : fetchTips)(target);
      if (!options.dryRun) await settlePushes(target, tips);
      const { proposals, notes, leftOut } = await propose(target, tips, options);
      if (!options.dryRun && !(await pushAll(target, tips, proposals))) continue;
      return { pullRequests: await describeAll(target, { ...options, open, tips }, proposals), notes, leftOut };
    }
    throw new BroodError(
      "unavailable",
      `Others keep pushing to ${target.branch}, so nothing was pushed. Run this again.`,
    );
  });
}

/** Gives the open pull requests, and brings the rows up to date. One may have been opened just before a crash. */
async function readPulls(target: Target, forge: Forge): Promise<Pull[]> {
  const open = await forge.openPulls();
  for (const row of pullRowsOf(target.call, target.job.id)) {
    const listed = open.find(({ branch }) => branch === row.branch);
    const pull = listed ?? (row.pull?.state === "open" ? await forge.pull(row.pull.number) : undefined);
    if (pull) notePull(target, row, pull);
    if (pull?.state === "open" && !listed) open.push(pull);
  }
  return open;
}

/** Finds out whether a push that was cut short got there, and whether anyone else has pushed. */
async function settlePushes({ call, job, git }: Target, tips: RemoteTips): Promise<void> {
  for (const row of pullRowsOf(call, job.id)) {
    const theirs = tips.branches.get(row.branch);
    const hasArrived = row.pushing && theirs && (await git.isAncestor(row.pushing.commit, theirs));
    const pushed = hasArrived ? row.pushing : row.pushed;
    const isShared = theirs !== undefined && (row.isShared || (!row.isWhole && theirs !== pushed?.commit));
    if (pushed || row.pull) updatePullRow(call, row, { pushed, pushing: undefined, isShared });
    else forgetPullRow(call, row);
  }
}

async function propose(target: Target, tips: RemoteTips, options: PublishOptions): Promise<Proposals> {
  const { call, job, branch, base, remotes } = target;
  const { dryRun, onlyOpen } = options;
  const open = openRowsOf(call, job.id);
  const whole = open.find(({ isWhole }) => isWhole);
  // Unless it is told otherwise, it goes on with the kind that is open.
  const each = options.each ?? (open.length > 0 && !whole);
  if (onlyOpen && !open.some(({ isWhole }) => isWhole !== each)) return { proposals: [], notes: [], leftOut: [] };
  const found = each ? await proposeEach(target, tips, options) : await proposeBranch(target, tips, dryRun);
  if (each && whole && !onlyOpen)
    found.notes.push(`${whole.pull.url} has all of this work too. Close it if it is not wanted.`);
  if (found.proposals[0] || onlyOpen) return found;
  const reasons =
    [...found.leftOut, ...found.notes].join("\n") || `${remotes.base}/${base} has all of ${branch} already.`;
  throw new BroodError("refused", `${reasons}\nNothing was pushed.`);
}

async function pushAll(target: Target, { branches }: RemoteTips, proposals: Proposal[]): Promise<boolean> {
  const { call } = target;
  const moving = proposals.filter(({ row, push }) => branches.get(row.branch) !== push.commit);
  for (const { row, push } of moving) updatePullRow(call, row, { pushing: push });
  await call.database.saved();
  const updates = moving.map(({ row: { branch }, push: { commit } }) => ({
    branch,
    commit,
    expected: branches.get(branch),
  }));
  if (!(await push(target, updates))) return false;
  for (const { row, push } of proposals) updatePullRow(call, row, { pushed: push, pushing: undefined });
  for (const { row, push } of moving)
    updatePullRow(call, row, {
      notes: undefined,
      pull: row.pull?.state === "open" ? { ...row.pull, head: push.commit } : row.pull,
    });
  return true;
}

type Describing = PublishOptions & { open: Pull[]; tips: RemoteTips };

async function describeAll(
  target: Target,
  options: Describing,
  proposals: Proposal[],
): Promise<Published["pullRequests"]> {
  const { call, job, forge, location } = target;
  const morning = await morningOf(call, job);
  await clearSecrets(call, morning, target.clear);
  const lines: Published["pullRequests"] = [];
  for (const [at, proposal] of proposals.entries()) {
    const { row, push } = proposal;
    const wording = describe(morning, proposal);
    const isNew = row.pull?.state !== "open" && !options.open.some(({ branch }) => branch === row.branch);
    if (forge)
      await write(target, forge, proposal, wording, options).catch((error: unknown) =>
        takeBack(target, options, proposals.slice(at), error),
      );
    const file = location || options.dryRun ? undefined : await saveBody(target, row, wording);
    const tasks = push.children.flatMap(
      (child) => morning.tasks.find(({ task }) => task.child === child)?.task.key ?? [],
    );
    const url = row.pull?.state === "open" ? row.pull.url : undefined;
    lines.push({ url, branch: row.branch, tasks, file, title: wording.title, body: wording.status, isNew });
  }
  return lines;
}

async function write(
  target: Target,
  forge: Forge,
  { row, push }: Proposal,
  { title, status }: ReturnType<typeof describe>,
  { open, draft = false, base: named }: Describing,
): Promise<void> {
  const { call, base } = target;
  const { number } = open.find(({ branch }) => branch === row.branch) ?? {};
  // It is read again, since a person may have edited it while the checks ran.
  const before = number === undefined ? undefined : await forge.pull(number);
  const written = before && row.pull?.number === number ? row.lines : undefined;
  const { body, lines } = bodyWith(status, before?.body, written);
  // Should the write be cut short, the lines of either body are known for ours.
  if (written || !before) updatePullRow(call, row, { lines: [...new Set([...(written ?? []), ...lines])] });
  await call.database.saved();

  const pull = before ?? (await forge.create(row.branch, { title, body, base }, draft));
  const prefix = row.title !== undefined && /^(?:WIP: )?$/.exec(pull.title.replace(row.title, ""))?.[0];
  const wanted = {
    body,
    title: before && typeof prefix === "string" ? prefix + title : pull.title,
    base: named ?? pull.base,
  };
  const changes = Object.entries(wanted).filter(([field, value]) => value !== pull[field as keyof typeof wanted]);
  if (before && changes[0]) await forge.update(pull.number, Object.fromEntries(changes));
  notePull(target, row, { ...pull, base: wanted.base, head: push.commit });
  updatePullRow(call, row, { title, lines });
  for (const child of push.children.filter((id) => call.life.store.child(id)))
    TASK_PULLS.set(call, child, { url: pull.url });
}

/** Where the forge refuses a pull request, the new branches that have none are deleted again. */
async function takeBack(target: Target, { tips }: Describing, rest: Proposal[], error: unknown): Promise<never> {
  if (!(error instanceof ForgeError)) throw error;
  const fresh = error.code === "refused" ? rest.filter(({ row }) => !tips.branches.has(row.branch)) : [];
  const updates = fresh.map(({ row, push }) => ({ branch: row.branch, expected: push.commit }));
  const isTakenBack = fresh.length > 0 && (await push(target, updates).catch(() => false));
  for (const { row } of isTakenBack ? fresh : []) if (!row.pull) forgetPullRow(target.call, row);
  const state = isTakenBack
    ? "What was pushed for it has been taken back."
    : "The push has been made, and `brood pr` goes on from there.";
  throw Object.assign(error, { message: `${messageOf(error)} ${state}` });
}

async function saveBody(
  { git }: Target,
  { branch }: PullRow,
  { title, status }: ReturnType<typeof describe>,
): Promise<string> {
  const folder = join((await git.directories()).common, "brood-pull-requests");
  const file = join(folder, `${branch.replaceAll("/", "-")}.md`);
  await mkdir(folder, { recursive: true });
  await writeFile(file, `# ${title}\n\n${status}\n`);
  return file;
}
