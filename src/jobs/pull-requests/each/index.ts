// A pull request for each task. The job's branch stays where work lands, and these branches are copies of its commits.
import pMap from "p-map";
import { keysOf } from "../../rebuild/request.js";
import { taskOf } from "../../tasks.js";
import { namesOf, othersCommits, type Proposals } from "../proposal.js";
import type { RemoteTips } from "../remote.js";
import { type PullRow, pullRowsOf } from "../tables.js";
import type { Target } from "../target.js";
import { childrenIn, earlierGroupFinder, type Group, groupsOf, joined } from "./groups.js";
import { type Trial, type Try, trialsFor } from "./trials.js";

type Mode = { dryRun?: boolean; onlyOpen?: boolean };

interface Planning extends Mode {
  target: Target;
  tips: RemoteTips;
  attempt: Try;
}

/** So many branches are checked at once. */
const WIDTH = 4;

export async function proposeEach(target: Target, tips: RemoteTips, mode: Mode): Promise<Proposals> {
  const scope = target.call.scope.nest();
  const leave = (): void => scope.abort();
  target.call.signal.addEventListener("abort", leave);
  try {
    const attempt = await trialsFor(target, mode.dryRun ? undefined : scope);
    return await propose({ ...mode, target, tips, attempt });
  } finally {
    target.call.signal.removeEventListener("abort", leave);
    await scope.release();
  }
}

/** Joins each group with those that it comes after, and then with those that it turns out to need, until all stand alone. */
async function propose(planning: Planning): Promise<Proposals> {
  const { target, tips, onlyOpen } = planning;
  let groups = await groupsOf(target, tips.base);
  const troubles = new Map<Group, string>();
  const isOpen = ({ row }: Group): boolean => row?.pull?.state === "open";
  const wanted = (): Group[] =>
    groups.filter(
      (group) => !troubles.has(group) && (isOpen(group) || (!onlyOpen && !group.row?.pull && childrenIn(group)[0])),
    );
  const others = (group: Group): Group[] => groups.filter((other) => other !== group);

  function join(group: Group, needed: Group): void {
    const { url, state } = needed.row?.pull ?? {};
    if (troubles.has(needed)) troubles.set(group, `it needs ${keysOf(target.call, childrenIn(needed))}`);
    else if (state === "closed") troubles.set(group, `it needs the work of ${url}, which was closed`);
    else if (group.row && needed.row)
      troubles.set(group, `it needs the work of ${url ?? needed.row.branch} too, so merge that first`);
    else groups = groups.flatMap((each) => (each === needed ? joined(group, needed) : each === group ? [] : each));
  }
  /** A new task that needs two pull requests waits for one of them to be merged, and holds neither up. */
  function joinEarlier(group: Group): boolean {
    const first = earlier(group, others(group));
    const second =
      first?.row &&
      earlier(
        group,
        others(group).filter((other) => other !== first && other.row),
      );
    if (second) troubles.set(group, "it comes after tasks of several pull requests, so merge one of those first");
    else if (first) join(group, first);
    return first !== undefined;
  }

  const earlier = earlierGroupFinder(target);
  for (const { sources } of wanted()) {
    const current = (): Group | undefined =>
      wanted().find((group) => sources.some((one) => group.sources.includes(one)));
    for (let group = current(); group && !group.row && joinEarlier(group); ) group = current();
  }
  for (;;) {
    const trials = await pMap(wanted(), async (group) => ({ group, ...(await tryOut(planning, group)) }), {
      concurrency: WIDTH,
    });
    const failed = trials.find(({ commit }) => !commit);
    if (!failed) return proposalsOf(planning, trials, groups, troubles);
    const needed = failed.trouble ? undefined : await neededBy(planning, failed.group, failed, others(failed.group));
    const { base, remotes } = target;
    const how = failed.conflicts ? "conflicts with" : "fails the check on";
    if (needed) join(failed.group, needed);
    else
      troubles.set(
        failed.group,
        failed.trouble ??
          `it ${how} ${remotes.base}/${base}, so run \`brood rebase --onto ${remotes.base}/${base}\` first`,
      );
  }
}

/** New commits are added to a branch that is there. It is built anew only if a commit has gone, or the base conflicts. */
async function tryOut(
  { target, tips, attempt }: Planning,
  { row, sources }: Group,
): Promise<Trial & { trouble?: string }> {
  const { git } = target;
  const theirs = row && tips.branches.get(row.branch);
  if (sources.length === 0) return { trouble: "none of its tasks has landed work any more, so close it" };
  if (!row || !theirs) return attempt(tips.base, sources);

  const pushed = row.pushed?.sources ?? [];
  const added = sources.filter(({ sourceId }) => !pushed.includes(sourceId));
  const hasGrown = sources.length - added.length === pushed.length;
  const grown = hasGrown ? await attempt(theirs, added) : {};
  if (grown.commit && !(await git.mergeCommits(tips.base, grown.commit)).conflicts) return grown;
  const others = await othersCommits(git, row, theirs, [tips.base]);
  if (others.length === 0) {
    const anew = await attempt(tips.base, sources);
    return anew.commit || !grown.commit ? anew : grown;
  }
  return grown.commit
    ? grown
    : { trouble: "its branch would have to be built anew, and someone else has pushed to it" };
}

/** The group whose work a failing one lacks: one that has edited the same files, or else the first that makes it pass. */
async function neededBy(
  { tips, attempt }: Planning,
  group: Group,
  { conflicts }: Trial,
  others: Group[],
): Promise<Group | undefined> {
  const last = group.sources.at(-1)?.position ?? 0;
  if (conflicts)
    return others.findLast(({ sources }) =>
      sources.some(({ position, work }) => position < last && work.some((path) => conflicts.includes(path))),
    );
  const ordered = others
    .filter(({ sources }) => sources[0])
    .sort((a, b) => (a.sources[0]?.position ?? 0) - (b.sources[0]?.position ?? 0));
  const passesWith = async (count: number): Promise<boolean> =>
    (await attempt(tips.base, joined(group, ...ordered.slice(0, count)).sources)).commit !== undefined;
  let [failing, passing] = [0, ordered.length];
  if (!(await passesWith(passing))) return undefined;
  while (passing - failing > 1) {
    const middle = Math.floor((failing + passing) / 2);
    if (await passesWith(middle)) passing = middle;
    else failing = middle;
  }
  return ordered[passing - 1];
}

async function proposalsOf(
  { target, tips, onlyOpen }: Planning,
  trials: (Trial & { group: Group })[],
  groups: Group[],
  troubles: Map<Group, string>,
): Promise<Proposals> {
  const { call, git } = target;
  const found: Proposals = { proposals: [], notes: [], leftOut: [] };
  const taken = new Set(groups.flatMap(({ row }) => row?.branch.toLowerCase() ?? []));
  for (const { group, commit = "" } of trials) {
    const row = group.row ?? newRow(target, group, taken);
    const theirs = tips.branches.get(row.branch);
    const others = theirs && !group.row ? await othersCommits(git, row, theirs, [tips.base]) : [];
    const push = { commit, children: childrenIn(group), sources: group.sources.map(({ sourceId }) => sourceId) };
    if (others[0]) troubles.set(group, `the remote has a branch ${row.branch} already, with ${namesOf(others)}`);
    else found.proposals.push({ row, push });
  }
  for (const [group, trouble] of troubles) {
    const { url } = group.row?.pull ?? {};
    found.leftOut.push(
      `${url ? `${url} is not updated` : `${keysOf(call, childrenIn(group))} has no pull request`}: ${trouble}.`,
    );
  }
  if (onlyOpen) return found;
  for (const group of groups.filter(({ row }) => row?.pull?.state === "closed"))
    found.notes.push(
      `${group.row?.pull?.url} was closed, and is not opened again. \`brood drop\` takes ${keysOf(call, childrenIn(group))} off the branch.`,
    );
  const unneeded = groups.flatMap((group) => (group.row || childrenIn(group)[0] ? [] : group.sources));
  if (unneeded[0]) found.notes.push(`These commits are no task's, and are in no pull request: ${namesOf(unneeded)}.`);
  return found;
}

/** A branch is named after the job's and its first task. A slash would keep the remote from having the job's branch too. */
function newRow({ call, job, branch, base }: Target, group: Group, taken: Set<string>): PullRow {
  const [child = ""] = childrenIn(group);
  const words = taskOf(call, call.life.child(child))?.key?.match(/[\p{L}\p{N}_]+/gu) ?? [child];
  const plain = `${branch}--${[...words.join("-")].slice(0, 40).join("")}`;
  const name = taken.has(plain.toLowerCase()) ? `${plain}-${child}` : plain;
  taken.add(name.toLowerCase());
  return (
    pullRowsOf(call, job.id).find((row) => row.branch === name) ?? { job: job.id, branch: name, base, isWhole: false }
  );
}
