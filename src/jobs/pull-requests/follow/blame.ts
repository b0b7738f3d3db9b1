// Whose work a comment or a failed check is about.
import { type BranchCommit, branchCommitOf } from "../../../landing/index.js";
import type { Git } from "../../../system/git.js";
import { commitsIn } from "../../../system/git-history.js";
import type { Comment } from "../forge/kind.js";

/** Lines of a log that tell of a failure, and not of the many files that passed. */
const OF_A_FAILURE = /error|fail|not ok|panic|assert|exception|[✗✕✖×❯]|\w:\d+|line \d+/i;

/** The child that wrote or removed the line. For a whole file, or a line that is only context: the one that edited the file. */
export async function authorOfLine(
  git: Git,
  base: string,
  head: string,
  comment: Comment,
): Promise<string | undefined> {
  const { path, line, isOnBase } = comment;
  const seen = (await commitSeenBy(git, comment)) ?? head;
  const commits = await commitsOf(git, base, seen);
  if (path === undefined) return onlyChildOf(commits.filter(({ child }) => child));
  const fork = commits[0]?.parents[0];
  const range = isOnBase ? ["--reverse", "--first-parent", `${fork}..${seen}`] : [seen];
  const flags = ["--porcelain", "--no-textconv", "--no-ignore-revs-file", "-L", `${line},${line}`];
  const [blamed] =
    line && fork ? (await git.attempt(["blame", ...flags, ...range, "--", path])).stdout.split(" ", 1) : [];
  // In reverse, git names the last commit that still had the line.
  const found = commits.find(({ id, parents }) => (isOnBase ? parents[0] : id) === blamed);
  return found ? found.child : onlyChildOf(commits.filter(({ work }) => work.includes(path)));
}

/** The text of the line that a comment is on. */
export async function lineOf(git: Git, base: string, comment: Comment): Promise<string | undefined> {
  const { path, line, isOnBase } = comment;
  const seen = await commitSeenBy(git, comment);
  const commit = seen && isOnBase ? await git.ask(["merge-base", base, seen]) : seen;
  return commit && path && line ? (await git.textAt(commit, path))?.split("\n")[line - 1] : undefined;
}

/** The one child of the pull request, or else the one whose files the log names. */
export async function authorOfFailure(git: Git, base: string, head: string, log: string): Promise<string | undefined> {
  const commits = await commitsOf(git, base, head);
  const ofFailures = log.split("\n").filter((line) => OF_A_FAILURE.test(line));
  const named = (text: string): BranchCommit[] => {
    // A path may be given whole, or from any folder above the repository.
    const words = text.replaceAll("\\", "/").match(/[\p{L}\p{N}_./@+-]+/gu) ?? [];
    const paths = new Set(
      words
        .map((word) => word.replace(/\.+$/, "").split("/"))
        .flatMap((parts) => parts.map((_, at) => parts.slice(at).join("/"))),
    );
    return commits.filter(({ work }) =>
      work.some((path) => (/[\s()[\]]/.test(path) ? text.includes(path) : paths.has(path))),
    );
  };
  const suspects = [named(ofFailures.join("\n")), named(log)].find((some) => some[0]);
  return onlyChildOf(commits) ?? onlyChildOf(suspects ?? []);
}

async function commitSeenBy(git: Git, { commit = "" }: Comment): Promise<string | undefined> {
  return /^[\da-f]{40,64}$/.test(commit) ? git.commitAt(commit) : undefined;
}

async function commitsOf(git: Git, base: string, head: string): Promise<BranchCommit[]> {
  const commits = await commitsIn(git, [head, `^${base}`]);
  return commits.filter(({ parents }) => !parents[1]).map((commit) => branchCommitOf(commit, []));
}

/** Gives nothing if one of the commits is a person's. */
function onlyChildOf(commits: BranchCommit[]): string | undefined {
  const [first, ...others] = new Set(commits.map(({ child }) => child));
  return others.length === 0 ? first : undefined;
}
