import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import QuickLRU from "quick-lru";
import type { Environment } from "../lifecycle/index.js";
import { fields, GitProcess, gitFailure, withoutRepository } from "./git-process.js";

export { fields, gitFailure, gitSandboxes, withoutRepository } from "./git-process.js";

export const OWN_IDENTITY: Environment = {
  GIT_AUTHOR_NAME: "broodkit",
  GIT_AUTHOR_EMAIL: "broodkit@localhost",
  GIT_COMMITTER_NAME: "broodkit",
  GIT_COMMITTER_EMAIL: "broodkit@localhost",
};

/** `missing` is the mode of a path that one side of an edit lacks. */
export const MODES = { missing: "000000", file: "100644", submodule: "160000" };

export type TreeEntry = { mode: string; object: string };

/** What became of one path between two trees. */
export interface Edit {
  path: string;
  before: TreeEntry;
  after: TreeEntry;
}

export interface IndexEntry extends TreeEntry {
  /** `S` for skip-worktree, and in lower case for assume-unchanged. */
  tag: string;
  /** The commit, if the entry is a submodule. */
  submodule?: string;
  path: string;
}

export type ReflogStep = { ref: string; commit: string; subject: string };

export interface Status {
  /** The commit of HEAD, unless its branch has none yet. */
  head?: string;
  branch?: string;
  /** Whether any path is staged, changed or untracked. Of a submodule, only its commit counts. */
  isDirty: boolean;
  hasConflicts: boolean;
}

/** Files that conflict have markers in the tree, with our side first. */
export interface MergedTree {
  tree: string;
  conflicts?: string[];
}

const RAW_DIFF = ["diff-tree", "-r", "-z", "--ignore-submodules=none"];

/** What lies between two objects never changes, and every gate asks for it. Only short answers are kept. */
const knownEdits = new QuickLRU<string, readonly Edit[]>({ maxSize: 100 });
const MOST_KNOWN_EDITS = 200;
const TWO_OBJECTS = /^[\da-f]{40,64} [\da-f]{40,64}$/;

/** Whether a git directory keeps all its refs in one table, and not in a file each. */
export function hasReftable(repository: string): boolean {
  return existsSync(join(repository, "reftable"));
}

/** What broodkit asks of git, by name. */
export class Git extends GitProcess {
  static in(cwd: string, env: Environment, signal?: AbortSignal): Git {
    const own = { GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };
    return new Git(cwd, { ...withoutRepository(env), ...own }, signal);
  }

  /** At the top of a checkout. If that has lost its .git, git fails, and does not take a repository above for it. */
  static atTop(top: string, env: Environment, signal?: AbortSignal): Git {
    return Git.in(top, env, signal).with({ GIT_DIR: `${top}/.git`, GIT_WORK_TREE: top });
  }

  /** In a git directory. Named outright, it needs no entry of its own in `safe.directory`, as one that is found does. */
  static ofRepository(repository: string, env: Environment, signal?: AbortSignal): Git {
    return Git.in(repository, env, signal).with({ GIT_DIR: repository });
  }

  with(env: Environment): Git {
    return new Git(this.cwd, { ...this.env, ...env }, this.signal);
  }

  /** The checkout's own git directory, and the one that it shares with the repository's other checkouts. */
  async directories(): Promise<{ own: string; common: string }> {
    const paths = await this.run(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"]);
    const [own = "", common = ""] = paths.split("\n");
    return { own, common };
  }

  async isInRepository(): Promise<boolean> {
    return !(await this.attempt(["rev-parse", "--git-dir"])).stderr.includes("not a git repository");
  }

  commitAt(name: string): Promise<string | undefined> {
    return this.ask(["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
  }

  treeOf(commit: string): Promise<string> {
    return this.run(["rev-parse", "--verify", `${commit}^{tree}`]);
  }

  /** The object that each name stands for, or else a line which says that it is missing. */
  objectsNamed(names: string[]): Promise<string[]> {
    return this.answerLines(["cat-file", "--batch-check=%(objectname)"], names);
  }

  tipOf(branch: string): Promise<string | undefined> {
    return this.commitAt(`refs/heads/${branch}`);
  }

  async currentBranch(): Promise<string | undefined> {
    return (await this.ask(["symbolic-ref", "--quiet", "HEAD"]))?.replace("refs/heads/", "");
  }

  async branches(): Promise<string[]> {
    return (await this.run(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])).split("\n");
  }

  /** False too if git no longer has either commit. */
  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    const command = ["merge-base", "--is-ancestor", ancestor, commit];
    const result = await this.attempt(command);
    if (result.code === 0 || result.code === 1 || result.stderr.includes("Not a valid")) return result.code === 0;
    throw gitFailure(command, result);
  }

  /** Makes a commit that no branch will hold. */
  scratchCommit(tree: string, ...parents: string[]): Promise<string> {
    const links = parents.flatMap((parent) => ["-p", parent]);
    return this.with(OWN_IDENTITY).run(["commit-tree", "--no-gpg-sign", "-m", "broodkit", ...links, tree]);
  }

  /** Merges among git's objects, from the base that git finds for the two. No branch, index or file changes. */
  async mergeCommits(ours: string, theirs: string): Promise<MergedTree> {
    const command = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
    const trial = await this.attempt([...command, ours, theirs]);
    const [tree, ...conflicts] = fields(trial.stdout);
    if (trial.code === 129) throw new Error("merging needs git 2.38 or later");
    if (!tree) throw gitFailure(["merge-tree"], trial);
    return trial.code === 0 ? { tree } : { tree, conflicts };
  }

  /** A rename counts as one path removed and one added. */
  async edits(from: string, to: string): Promise<Edit[]> {
    const key = `${from} ${to}`;
    const edits = knownEdits.get(key) ?? editsIn(await this.run([...RAW_DIFF, from, to]));
    if (TWO_OBJECTS.test(key) && edits.length <= MOST_KNOWN_EDITS) knownEdits.set(key, edits);
    return [...edits];
  }

  async changedPaths(from: string, to: string): Promise<string[]> {
    return (await this.edits(from, to)).map(({ path }) => path);
  }

  /** The difference in that format, with renames found. */
  diff(from: string, to: string, ...format: string[]): Promise<string> {
    return this.run(["diff-tree", "-r", "--find-renames", ...format, from, to]);
  }

  /** The size of each object, in bytes. */
  async sizes(objects: string[]): Promise<number[]> {
    return (await this.answerLines(["cat-file", "--batch-check=%(objectsize)"], objects)).map(Number);
  }

  /** The content of each blob, read as UTF-8. */
  async texts(blobs: string[]): Promise<string[]> {
    if (blobs.length === 0) return [];
    const divider = randomUUID();
    const all = await this.run(["cat-file", `--batch=${divider}`], blobs.join("\n"));
    return `\n${all}`.split(`\n${divider}\n`).slice(1);
  }

  /** The content of a file in a commit or a tree, if that has it. */
  async textAt(tree: string, path: string): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(["cat-file", "blob", `${tree}:${path}`]);
    return code === 0 ? stdout : undefined;
  }

  /** The mode and the bytes of an ordinary file in a tree, if that has it. */
  async fileAt(tree: string, path: string): Promise<{ mode: string; bytes: Buffer } | undefined> {
    const entry = await this.with({ GIT_LITERAL_PATHSPECS: "1" }).run(["ls-tree", "--full-tree", tree, "--", path]);
    const [, mode, object = ""] = /^(100\d+) blob (\w+)/.exec(entry) ?? [];
    if (!mode) return undefined;
    const result = await this.attempt(["cat-file", "blob", object], "", "latin1");
    if (result.code !== 0) throw gitFailure(["cat-file"], result);
    return { mode, bytes: Buffer.from(result.stdout, "latin1") };
  }

  async filesIn(tree: string): Promise<string[]> {
    return fields(await this.run(["ls-tree", "-r", "-z", "--full-tree", "--name-only", tree]));
  }

  /** Stores a text as the content of a file. */
  async storeText(text: string | Buffer): Promise<TreeEntry> {
    return { mode: MODES.file, object: await this.run(["hash-object", "-w", "--stdin"], text) };
  }

  /** Writes these entries into the index, and reads no file. One whose mode is `missing` removes its path. */
  async stage(entries: [path: string, entry: TreeEntry][]): Promise<void> {
    const lines = entries.map(([path, { mode, object }]) => `${mode} ${object}\t${path}\0`);
    if (lines.length > 0) await this.run(["update-index", "-z", "--index-info"], lines.join(""));
  }

  /** A tree like that one, but with these entries, as `stage` takes them. */
  async treeWith(tree: string, entries: [path: string, entry: TreeEntry][]): Promise<string> {
    const folder = await mkdtemp(join(tmpdir(), "brood-index-"));
    try {
      const staging = this.with({ GIT_INDEX_FILE: join(folder, "index") });
      await staging.run(["read-tree", tree]);
      await staging.stage(entries);
      return await staging.run(["write-tree"]);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** The steps that these refs have taken, each ref's newest first. One that is missing has none. */
  async reflog(...refs: string[]): Promise<ReflogStep[]> {
    const format = ["--format=%H %gD %gs", "-z", "--date=unix", "--no-show-signature", "--ignore-missing"];
    const log = await this.run(["log", "--walk-reflogs", ...format, ...refs, "--"]);
    const steps = log.matchAll(/(\w+) (\S+)@\{\d+\} ([^\0]*)/g);
    return [...steps].map(([, commit = "", ref = "", subject = ""]) => ({ ref, commit, subject }));
  }

  async status(): Promise<Status> {
    const everything = ["--branch", "--no-ahead-behind", "--untracked-files=all", "--ignore-submodules=dirty"];
    const lines = fields(await this.run(["status", "--porcelain=v2", "-z", "--no-renames", ...everything]));
    const header = (pattern: RegExp): string | undefined => lines.find((line) => pattern.test(line))?.split(" ")[2];
    return {
      head: header(/^# branch\.oid \w/),
      branch: header(/^# branch\.head /),
      isDirty: lines.some((line) => !line.startsWith("# ")),
      hasConflicts: lines.some((line) => line.startsWith("u ")),
    };
  }

  /** The paths that are staged, changed or untracked. */
  async uncommitted(): Promise<string[]> {
    const status = await this.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
    return fields(status).map((line) => line.slice("XY ".length));
  }

  /** A folder that is ignored whole is one entry, which ends in a slash. */
  async ignored(): Promise<string[]> {
    return fields(await this.run(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]));
  }

  async index(): Promise<IndexEntry[]> {
    return fields(await this.run(["ls-files", "-z", "-v", "--stage"])).map((line) => {
      const [tag = "", mode = "", object = ""] = line.split(" ", 3);
      const path = line.slice(line.indexOf("\t") + 1);
      return { tag, mode, object, submodule: mode === MODES.submodule ? object : undefined, path };
    });
  }

  /** Brings what the index knows of each file's size and times up to date, if it can. Nothing is staged. */
  async refreshIndex(): Promise<void> {
    await this.attempt(["update-index", "-q", "--ignore-submodules", "--refresh"]);
  }

  /** Makes these files as `source` has them, and removes those that it lacks. */
  async restore(source: string, paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const fromInput = ["--ignore-skip-worktree-bits", "--pathspec-from-file=-", "--pathspec-file-nul"];
    const literal = this.with({ GIT_LITERAL_PATHSPECS: "1" });
    await literal.run(["restore", `--source=${source}`, ...fromInput], paths.join("\0"));
  }
}

function editsIn(raw: string): Edit[] {
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode = "", mode = "", oldObject = "", object = "", path = ""]) => ({
      path,
      before: { mode: oldMode, object: oldObject },
      after: { mode, object },
    }),
  );
}
