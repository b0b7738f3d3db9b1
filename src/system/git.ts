import { spawnSync } from "node:child_process";
import { BroodError, codeOf, type Environment, Scope, systemClock } from "../lifecycle/index.js";
import { type Output, runGuarded } from "./guard.js";
import type { Confine } from "./launch.js";

const TIME_LIMIT = 10 * 60_000;
const GLANCE_LIMIT = 5000;
/** A hook could prompt, and a monitor or a collection would outlive the command. */
const QUIET = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "maintenance.auto=false", "core.quotePath=false"];
/** What points git at a repository, as inside a hook, whatever directory it runs in. */
const OF_A_REPOSITORY =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|(GRAFT|SHALLOW)_FILE)$/;

export const OWN_IDENTITY: Environment = {
  GIT_AUTHOR_NAME: "broodkit",
  GIT_AUTHOR_EMAIL: "broodkit@localhost",
  GIT_COMMITTER_NAME: "broodkit",
  GIT_COMMITTER_EMAIL: "broodkit@localhost",
};

/** Of each supervisor that is open in this process: the sandbox, if any, for a git command in that directory. */
export const gitSandboxes = new Set<(cwd: string, command: string) => Confine | undefined>();

/** The git program in one directory. It has no shell and no terminal, so it cannot prompt. */
export class Git {
  private constructor(
    private readonly cwd: string,
    private readonly env: Environment,
    private readonly signal: AbortSignal | undefined,
  ) {}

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

  commitAt(name: string): Promise<string | undefined> {
    return this.ask(["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
  }

  /** A commit that no branch will hold. */
  scratchCommit(tree: string, parent: string): Promise<string> {
    return this.with(OWN_IDENTITY).run(["commit-tree", "--no-gpg-sign", "-m", "broodkit", "-p", parent, tree]);
  }

  /** Blocks, so it is only for what git answers at once in a repository of any size. */
  glance(args: string[]): Output {
    const options = { cwd: "/", env: this.env, encoding: "utf8", timeout: GLANCE_LIMIT } as const;
    const { status, stdout, stderr, error } = spawnSync("git", ["-C", this.cwd, ...args], options);
    if (error) throw notRun(error);
    return { code: status, stdout, stderr };
  }

  async attempt(args: string[], input: string | Buffer = ""): Promise<Output> {
    const { cwd, env, signal } = this;
    signal?.throwIfAborted();
    const command = ["-C", cwd, ...QUIET.flatMap((setting) => ["-c", setting]), ...args];
    const start = { command: ["git", ...command], cwd: "/", env };
    const [confine] = [...gitSandboxes].flatMap((sandboxFor) => sandboxFor(cwd, args[0] ?? "") ?? []);
    const scope = new Scope(systemClock, (warning) => process.emitWarning(warning));
    const stopping = new AbortController();
    const stop = (): void => stopping.abort();
    const timer = setTimeout(stop, TIME_LIMIT);
    signal?.addEventListener("abort", stop);
    try {
      return await runGuarded(confine?.(start, scope) ?? start, input, stopping.signal);
    } catch (error) {
      throw notRun(error as Error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
      if (confine) await scope.release();
      signal?.throwIfAborted();
    }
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
