import { spawnSync } from "node:child_process";
import { BroodError, codeOf, type Environment, Scope, systemClock } from "../lifecycle/index.js";
import { type Output, runGuarded } from "./guard.js";
import type { Confine } from "./launch.js";
import { together } from "./together.js";

const TIME_LIMIT = 10 * 60_000;
const HOOK_TIME_LIMIT = 60 * 60_000;
const SYNC_TIME_LIMIT = 5000;
/** A hook could prompt, and a monitor or a collection would outlive the command. */
const QUIET = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "maintenance.auto=false", "core.quotePath=false"];
/** With `ignoreStat`, git would mark each file that it stages as one never to look at again. */
const THOROUGH = ["core.ignoreStat=false"];
/** What our commands can set off. From git 2.54 on, a hook may be set in the config, where `core.hooksPath` has no say. */
const EVENTS = `post-index-change reference-transaction post-checkout pre-commit prepare-commit-msg commit-msg
  post-commit pre-merge-commit post-merge pre-auto-gc`.split(/\s+/);

/** By PATH, whether its git is the one release that can switch off such a hook only by its name. */
const needsHookNames = new Map<string | undefined, Promise<boolean>>();

/** What points git at a repository, as inside a hook, whatever directory it runs in. */
const OF_A_REPOSITORY =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|(GRAFT|SHALLOW)_FILE)$/;

/** Each open supervisor of this process names the sandbox, if any, for a git command in a directory. */
export const gitSandboxes = new Set<(cwd: string, command: string) => Confine | undefined>();

/** The git program in one directory. It has no shell and no terminal, so it cannot prompt. */
export class GitProcess {
  protected constructor(
    protected readonly cwd: string,
    protected readonly env: Environment,
    protected readonly signal: AbortSignal | undefined,
  ) {}

  /** Its output, less the last newline. Throws unless it succeeds. */
  async run(args: string[], input?: string | Buffer): Promise<string> {
    const result = await this.attempt(args, input);
    if (result.code !== 0) throw gitFailure(args, result);
    return result.stdout.replace(/\n$/, "");
  }

  /** For a command that says no by exiting with 1, which gives nothing. */
  async ask(args: string[], input?: string): Promise<string | undefined> {
    const result = await this.attempt(args, input);
    if (result.code !== 0 && result.code !== 1) throw gitFailure(args, result);
    return result.code === 0 ? result.stdout.replace(/\n$/, "") : undefined;
  }

  /** `ask`, for a question that many children put at the same moment, and which one process answers for all. */
  async askTogether(args: string[]): Promise<string | undefined> {
    return (await this.#together(args, [], (git) => git.ask(args))).result;
  }

  /** The same for a command that answers each line of its input with one line. */
  async answerLines(args: string[], lines: string[]): Promise<string[]> {
    if (lines.length === 0) return [];
    const answer = async (git: GitProcess, all: string[]): Promise<string[]> =>
      (await git.run(args, all.join("\n"))).split("\n");
    const { result, offset } = await this.#together(args, lines, answer);
    return result.slice(offset, offset + lines.length);
  }

  /** No caller's signal may end what the others wait for. */
  #together<Result>(
    args: string[],
    items: string[],
    job: (git: GitProcess, all: string[]) => Promise<Result>,
  ): ReturnType<typeof together<string, Result>> {
    const { cwd, env } = this;
    return together(JSON.stringify([cwd, env, args]), items, (all) => job(new GitProcess(cwd, env, undefined), all));
  }

  /** Blocks, so it is only for a step that cannot wait, and for what git answers at once in any repository. */
  runSync(args: string[]): Output {
    const options = { cwd: "/", env: this.env, encoding: "utf8", timeout: SYNC_TIME_LIMIT } as const;
    const { status, stdout, stderr, error } = spawnSync("git", ["-C", this.cwd, ...args], options);
    if (error) throw notRun(error);
    return { code: status, stdout, stderr };
  }

  async attempt(args: string[], input: string | Buffer = "", encoding?: BufferEncoding): Promise<Output> {
    const hooks = [...EVENTS, ...(await this.#hookNames(args[0]))].map((name) => `hook.${name}.enabled=false`);
    return this.#start([...QUIET, ...THOROUGH, ...hooks], args, input, encoding);
  }

  /** With the user's hooks, as if they had typed it. A hook may run all their tests. */
  attemptAsUser(args: string[]): Promise<Output> {
    return this.#start([], args, "", undefined, HOOK_TIME_LIMIT);
  }

  async #start(
    settings: string[],
    args: string[],
    input: string | Buffer,
    encoding?: BufferEncoding,
    limit = TIME_LIMIT,
  ): Promise<Output> {
    const { cwd, env, signal } = this;
    signal?.throwIfAborted();
    const command = ["-C", cwd, ...settings.flatMap((setting) => ["-c", setting]), ...args];
    const start = { command: ["git", ...command], cwd: "/", env };
    const [confine] = [...gitSandboxes].flatMap((sandboxFor) => sandboxFor(cwd, args[0] ?? "") ?? []);
    const scope = new Scope(systemClock, (warning) => process.emitWarning(warning));
    // Not AbortSignal.timeout, which Node 20 may collect while AbortSignal.any still listens to it.
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(), limit);
    const stopping = AbortSignal.any([overdue.signal, ...(signal ? [signal] : [])]);
    try {
      return await runGuarded({ ...(confine?.(start, scope) ?? start), encoding }, input, stopping);
    } catch (error) {
      throw notRun(error as Error);
    } finally {
      clearTimeout(timer);
      if (confine) await scope.release();
      signal?.throwIfAborted();
    }
  }

  async #hookNames(command: string | undefined): Promise<string[]> {
    const { PATH } = this.env;
    if (command === "config" || command === "version") return [];
    if (!needsHookNames.has(PATH)) {
      const version = new GitProcess("/", { PATH }, undefined).run(["version"]).catch(() => "");
      needsHookNames.set(
        PATH,
        version.then((text) => text.includes(" 2.54.")),
      );
    }
    if (!(await needsHookNames.get(PATH))) return [];
    const { stdout } = await this.attempt(["config", "-z", "--name-only", "--get-regexp", "^hook\\..*\\.event$"]);
    return fields(stdout).map((key) => key.slice("hook.".length, -".event".length));
  }
}

export function withoutRepository(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !OF_A_REPOSITORY.test(name)));
}

/** Splits output that was asked for with -z. */
export function fields(output = ""): string[] {
  return output.split("\0").filter(Boolean);
}

export function gitFailure([command]: string[], { code, stderr }: Output): BroodError {
  const cause = stderr.trim().slice(0, 1000) || (code === null ? "it was stopped" : `it exited with code ${code}`);
  return new BroodError("unavailable", `git ${command} failed: ${cause}`);
}

function notRun(error: Error): BroodError {
  if (codeOf(error) === "ENOENT") return new BroodError("usage", "Worktrees need git, which is not on the PATH.");
  return new BroodError("unavailable", `Cannot run git: ${error.message}`);
}
