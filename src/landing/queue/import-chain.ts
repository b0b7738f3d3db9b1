import { type Git, OWN_IDENTITY } from "../../system/git.js";
import type { Work } from "../../worktrees/index.js";
import { lacksIdentity, signsCommits } from "./identity.js";
import { freeOfMarkers } from "./markers.js";
import { type Edit, editsBetween, overlap } from "./overlap.js";

/** A child's work, and the message of its commit. */
export interface Part {
  work: Work;
  message: string;
}

/** Below this, merging each part takes fewer processes. */
const FEWEST_PARTS = 3;
/** The import needs a ref to build on. It is reset at the end, so git never writes it. */
const REF = "refs/brood-import";

/**
 * The chain's first commits, for as long as each part's files are its own. Those need no three-way merge, so a few
 * processes make them all. It judges no part: the first that is in any doubt, and all after it, are left to `Builder`.
 */
export async function importChain(git: Git, tip: string, parts: Part[]): Promise<string[]> {
  if (parts.length < FEWEST_PARTS || (await signsCommits(git))) return [];
  const apart = await leadingApart(git, tip, parts);
  const people = apart[0] && (await peopleOf(git));
  if (!people) return [];
  const script = [
    `reset ${REF}\nfrom ${tip}\n`,
    ...apart.map(({ part, edits }) => commitCommand(part, edits, people)),
    `reset ${REF}\n\ndone\n`,
  ];
  const command = ["-c", "core.ignoreCase=false", "fast-import", "--quiet", "--done"];
  const { code, stdout } = await git.attempt(command, script.join("\n"));
  const commits = code === 0 ? stdout.trim().split("\n") : [];
  const steps = stepsOf(tip, commits);
  const free = await freeOfMarkers(git, steps);
  const doubted = steps.findIndex((step) => !free.includes(step));
  return doubted === -1 ? commits : commits.slice(0, doubted);
}

/** Each commit of a chain with its first parent, as `diff-tree --stdin` takes them. */
export function stepsOf(tip: string, commits: string[]): string[] {
  return commits.map((commit, at) => `${commit} ${commits[at - 1] ?? tip}`);
}

/** The first parts, up to one that overlaps an earlier part or what the branch has gained since its base. */
async function leadingApart(git: Git, tip: string, parts: Part[]): Promise<{ part: Part; edits: Edit[] }[]> {
  const bases = [...new Set(parts.map(({ work }) => work.from))];
  const found = await editsBetween(git, [
    ...parts.map(({ work }): [string, string] => [work.from, work.tree]),
    ...bases.map((base): [string, string] => [base, tip]),
  ]);
  const isInTip = async (base: string): Promise<boolean> =>
    base === tip || (await git.attempt(["merge-base", "--is-ancestor", base, tip])).code === 0;
  const apart: { part: Part; edits: Edit[] }[] = [];
  for (const [at, part] of parts.entries()) {
    const { from, head, inherited } = part.work;
    const [edits, gained] = [found[at], found[parts.length + bases.indexOf(from)]];
    // Git takes no NUL in a message, but an import does not look.
    if (!edits?.[0] || !gained || inherited || part.message.includes("\0")) break;
    if (overlap(edits, [...gained, ...apart.flatMap((earlier) => earlier.edits)])) break;
    if (head !== from && (head === tip || !(await isInTip(from)))) break;
    apart.push({ part, edits });
  }
  return apart;
}

/** The lines that name a commit's author and committer. Nothing, if git cannot give both in UTF-8. */
async function peopleOf(git: Git): Promise<string | undefined> {
  const ask = (as: Git) =>
    Promise.all([as.attempt(["var", "GIT_AUTHOR_IDENT"]), as.attempt(["var", "GIT_COMMITTER_IDENT"])]);
  const users = await ask(git);
  const [author, committer] = users.some(lacksIdentity) ? await ask(git.with(OWN_IDENTITY)) : users;
  const people = `author ${author.stdout}committer ${committer.stdout}`.trimEnd();
  return author.code === 0 && committer.code === 0 && !people.includes("\uFFFD") ? people : undefined;
}

/** It prints the commit's id. Deletions come first, since a file may take the place of a folder. */
function commitCommand({ work, message }: Part, edits: Edit[], people: string): string {
  return [
    `commit ${REF}\nmark :1\n${people}\ndata ${Buffer.byteLength(message)}\n${message}`,
    ...(work.head === work.from ? [] : [`merge ${work.head}`]),
    ...edits.filter(({ kind }) => kind === "D").map(({ path }) => `D "${path}"`),
    ...edits.filter(({ kind }) => kind !== "D").map(({ mode, object, path }) => `M ${mode} ${object} "${path}"`),
    "\nget-mark :1",
  ].join("\n");
}
