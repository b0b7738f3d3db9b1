import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../lifecycle/index.js";
import { Git, OWN_IDENTITY } from "../../system/git.js";
import { commitAll, isCommitId, pack, unpack } from "./packs.js";
import type { OpenRequest, SupervisorSide } from "./protocol.js";

export type MirroredWorktree = Record<"path" | "branch" | "repository" | "folder", string>;

/** A remote child's local worktree. It is sent before each turn, and the worker's changes are merged in after. */
export class Mirror {
  readonly #git: Git;
  #outgoing: string[] = [];
  #incoming: string[] = [];

  constructor(
    private readonly worktree: MirroredWorktree,
    env: Environment,
    private readonly onConflict: (message: string) => void,
  ) {
    this.#git = Git.atTop(worktree.path, env);
  }

  commit(): Promise<string> {
    return commitAll(this.#git);
  }

  async describe(): Promise<OpenRequest["repository"]> {
    const { repository, folder } = this.worktree;
    const id = createHash("sha256").update(repository).digest("hex").slice(0, 16);
    return { id, folder, commit: await this.commit() };
  }

  readonly side: Pick<SupervisorSide, "pack" | "readPack" | "writePack" | "land"> = {
    pack: async ({ commit, known }) => {
      const shallow = join(this.worktree.repository, "shallow");
      this.#outgoing = await pack(this.#git, commit, known);
      return { pieces: this.#outgoing.length, shallow: existsSync(shallow) ? readFileSync(shallow, "utf8") : "" };
    },
    readPack: async (piece) => this.#outgoing[piece] ?? "",
    writePack: async (piece) => void this.#incoming.push(piece),
    land: (commit) => this.#land(commit),
  };

  /** The worktree has changes of its own if a local child or a check has worked in it meanwhile. */
  async #land(commit: string): Promise<void> {
    if (!isCommitId(commit)) throw new Error("That is no commit.");
    this.#outgoing = [];
    await unpack(this.#git, this.#incoming.splice(0));
    await this.commit();
    const merged = await this.#git.with(OWN_IDENTITY).attempt(["merge", "--no-edit", "--ff", "--no-gpg-sign", commit]);
    if (merged.code === 0) return;
    const branch = `${this.worktree.branch}-${commit.slice(0, 8)}`;
    await this.#git.run(["branch", "--force", branch, commit]);
    await this.#git.attempt(["merge", "--abort"]);
    this.onConflict(`The worker's changes conflict with those made in its worktree here. They are on ${branch}.`);
  }
}
