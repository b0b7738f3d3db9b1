// Commits travel as git packs, in pieces of base64.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Git, OWN_IDENTITY } from "../../system/git.js";

const PIECE_BYTES = 3 * 2 ** 20;

export function isCommitId(text: string): boolean {
  return /^[\da-f]{40,64}$/.test(text);
}

/** Commits whatever is not, and gives the commit that is checked out. */
export async function commitAll(git: Git): Promise<string> {
  if (await git.run(["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"])) {
    await git.run(["add", "--all"]);
    const commit = ["commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--message", "Work in progress"];
    await git.with(OWN_IDENTITY).run(commit);
  }
  return git.run(["rev-parse", "HEAD"]);
}

/** All that `commit` reaches and the `known` commits do not. Those of them that this side lacks are passed over. */
export async function pack(git: Git, commit: string, known: string[]): Promise<string[]> {
  if (![commit, ...known].every(isCommitId)) throw new Error("That is no commit.");
  const found = await git.run(["cat-file", "--batch-check=%(objectname)"], known.join("\n"));
  const present = found.split("\n").filter(isCommitId);
  const revisions = [commit, ...present.map((id) => `^${id}`)];
  // Beside the objects, since git moves the pack here from among them.
  const folder = mkdtempSync(join(await git.run(["rev-parse", "--absolute-git-dir"]), "brood-pack-"));
  try {
    const command = ["pack-objects", "--quiet", "--revs", "--max-pack-size=0", join(folder, "p")];
    const name = await git.run(command, `${revisions.join("\n")}\n`);
    const bytes = readFileSync(join(folder, `p-${name}.pack`));
    const starts = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, at) => at * PIECE_BYTES);
    return starts.map((start) => bytes.toString("base64", start, start + PIECE_BYTES));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function unpack(git: Git, pieces: string[]): Promise<void> {
  await git.run(["index-pack", "--stdin"], Buffer.concat(pieces.map((piece) => Buffer.from(piece, "base64"))));
}
