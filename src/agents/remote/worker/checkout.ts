import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../../lifecycle/index.js";
import { fields, Git } from "../../../system/git.js";
import { exclusively } from "../../../system/mutex.js";
import { commitAll, isCommitId, pack, unpack } from "../packs.js";
import type { Peer } from "../peer.js";
import type { OpenRequest, SupervisorSide } from "../protocol.js";

const MOST_KNOWN = 200;

/** Where a child works on a worker. Its path is the same for every run, since agents keep sessions by directory. */
export class Checkout {
  readonly top: string;
  readonly cwd: string;
  readonly #git: Git;
  /** The commit that both sides have. */
  #synced: string | undefined;
  #first: string | undefined;

  constructor(
    private readonly folder: string,
    private readonly request: OpenRequest,
    private readonly supervisor: Peer<SupervisorSide>,
    private readonly env: Environment,
  ) {
    const { child, repository } = request;
    if (!/^\w+$/.test(child.id + (repository?.id ?? ""))) throw new Error("That is no id.");
    this.top = join(folder, "children", child.id);
    this.cwd = join(this.top, repository?.folder ?? "").replace(/\/$/, "");
    this.#git = Git.atTop(this.top, env);
  }

  /** Outside a repository it is an empty directory, or the one that an earlier run left. */
  async make(): Promise<void> {
    const { repository } = this.request;
    if (repository) {
      if (existsSync(this.top)) this.#setAside();
      await Git.in(this.folder, this.env).run([...this.#init, this.top]);
      writeFileSync(join(this.top, ".git/objects/info/alternates"), join(this.#cache, "objects"));
      await this.bringTo(repository.commit);
    }
    mkdirSync(this.cwd, { recursive: true });
  }

  async bringTo(commit: string | undefined): Promise<void> {
    if (commit === undefined || commit === this.#synced) return;
    if (!isCommitId(commit)) throw new Error("That is no commit.");
    const shallow = await exclusively(this.#cache, () => this.#fetch(commit));
    if (shallow) writeFileSync(join(this.top, ".git/shallow"), shallow);
    await this.#git.run(["checkout", "--quiet", "--force", "-B", `brood/${this.request.child.id}`, commit]);
    this.#first ??= commit;
    this.#synced = commit;
  }

  /** What the worker's own setup has added is not the child's work, and may hold the worker's secrets. */
  async ignoreUntracked(): Promise<void> {
    const paths = fields(await this.#git.run(["ls-files", "-z", "--others", "--exclude-standard"]));
    mkdirSync(join(this.top, ".git/info"), { recursive: true });
    const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`);
    writeFileSync(join(this.top, ".git/info/exclude"), patterns.join(""));
  }

  async sendChanges(): Promise<void> {
    if (this.#synced === undefined) return;
    const commit = await commitAll(this.#git);
    if (commit === this.#synced) return;
    for (const piece of await pack(this.#git, commit, [this.#synced])) await this.supervisor.call("writePack", piece);
    await this.supervisor.call("land", commit);
    this.#synced = commit;
  }

  /** Removes it, unless it holds work that cannot be sent back. Then it says what that is. */
  async remove(): Promise<string | undefined> {
    const unsentWork = await this.#unsentWork();
    if (!unsentWork) await rm(this.top, { recursive: true, force: true });
    return unsentWork;
  }

  async #unsentWork(): Promise<string | undefined> {
    if (!this.request.repository) {
      const holdsFiles = existsSync(this.top) && readdirSync(this.top).length > 0;
      return holdsFiles ? "only a git repository's changes come back." : undefined;
    }
    if (!this.#first || !this.#synced) return undefined;
    if (await this.#git.run(["rev-list", "--max-count=1", "--all", `^${this.#synced}`])) {
      return "it has commits on another branch, or in a stash.";
    }
    const changes = await this.#git.run(["diff-tree", "-r", "-z", this.#first, this.#synced]);
    return /(^|\0):\d+ 160000 /.test(changes) ? "it has changed a repository inside the repository." : undefined;
  }

  /** A checkout that is still here holds work that was never sent back. */
  #setAside(): void {
    const aside = `${this.top}-${Date.now()}`;
    renameSync(this.top, aside);
    this.supervisor.tell("warn", `Files that an earlier run could not send home are on the worker, in ${aside}.`);
  }

  /** A pack is read only by a repository with the same hash, whatever this machine's git would choose. */
  get #init(): string[] {
    return ["init", "--quiet", "--template=", `--object-format=${this.#isSha256 ? "sha256" : "sha1"}`];
  }

  get #isSha256(): boolean {
    return this.request.repository?.commit.length === 64;
  }

  /** The objects of one repository, which all its children here share. Its id outlasts a change of its hash. */
  get #cache(): string {
    return join(this.folder, "repositories", `${this.request.repository?.id}${this.#isSha256 ? "-sha256" : ""}.git`);
  }

  /** A ref is written only when all that its commit needs is there. Gives the shallow commits. */
  async #fetch(commit: string): Promise<string> {
    const cache = Git.ofRepository(this.#cache, this.env);
    if (!existsSync(this.#cache)) await Git.in(this.folder, this.env).run([...this.#init, "--bare", this.#cache]);
    const newest = [`--count=${MOST_KNOWN}`, "--sort=-committerdate"];
    const refs = await cache.run(["for-each-ref", ...newest, "--format=%(objectname)"]);
    const known = refs.split("\n").filter(Boolean);
    const { pieces, shallow } = await this.supervisor.call("pack", { commit, known });
    if (known.includes(commit)) return shallow;
    const received: string[] = [];
    while (received.length < pieces) received.push(await this.supervisor.call("readPack", received.length));
    await unpack(cache, received);
    await cache.run(["update-ref", `refs/known/${commit}`, commit]);
    return shallow;
  }
}
