import { type ChildProcessWithoutNullStreams, type StdioOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import type { DialectName } from "../config/known-agents.js";
import { BroodError } from "../failures/errors.js";
import type { Scope } from "../lifecycle/index.js";
import { Members, ownStart, systemTable } from "./find-members.js";
import type { Ledger } from "./ledger.js";
import { MARKER } from "./marker.js";
import { type ProcessTree, superviseTree } from "./tree.js";

export type StartOptions = {
  command: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  /** Open files that it inherits, numbered from 3 on. */
  descriptors?: number[];
};

/** Gives what starts the same process in a sandbox, or throws. Start it at once. The scope must outlast the process. */
export type Confine = (start: StartOptions, scope: Scope, agent?: ConfinedAgent) => StartOptions;

export interface ConfinedAgent {
  dialect: DialectName;
  /** npx may have to download it. */
  fetched: boolean;
  /** Words that may name paths which it needs, besides its command. */
  reads: string[];
  /** The names of the variables that the settings or its dialect have set for it. */
  variables: string[];
}

/** Spawns a marked root in a session of its own. A failure to do so is not thrown: it is the tree's exit. */
export function launch(options: StartOptions, ledger: Ledger): ProcessTree {
  const marker = randomUUID();
  const forget = (): void => ledger.forget(marker);
  try {
    requireDirectory(options.cwd);
    // Recorded before the spawn too, so that there is no moment at which a crash would lose the tree.
    const since = ownStart();
    ledger.record({ marker, since });

    const child = spawnMarked(options, marker);
    if (child.pid === undefined) return failedToSpawn(new Promise((resolve) => child.once("error", resolve)), forget);

    try {
      const [row] = systemTable.read([child.pid]);
      const proof = { marker, since: row?.started ?? since, root: row && { pid: row.pid, started: row.started } };
      ledger.replace(proof);
      return superviseTree(child, new Members(proof), forget);
    } catch (error) {
      // The root is not reaped yet, so the group with its number is certainly its own.
      process.kill(-child.pid, "SIGKILL");
      throw error;
    }
  } catch (error) {
    return failedToSpawn(Promise.resolve(error as Error), forget);
  }
}

/** Without `hasInput`, the process reads an empty file and has no `stdin`. */
export function spawnMarked(options: StartOptions, marker: string, hasInput = true): ChildProcessWithoutNullStreams {
  const { command, cwd, env, descriptors = [] } = options;
  const [program = "", ...args] = command;
  const stdio: StdioOptions = [hasInput ? "pipe" : "ignore", "pipe", "pipe", ...descriptors];
  const marked = { ...env, [MARKER]: marker };
  return spawn(program, args, { cwd, env: marked, stdio, detached: true }) as ChildProcessWithoutNullStreams;
}

/** The system reports a missing directory as a missing program. */
function requireDirectory(cwd: string): void {
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new BroodError("usage", `There is no directory ${cwd}. Create it, or choose another working directory.`);
}

function failedToSpawn(cause: Promise<Error>, forget: () => void): ProcessTree {
  return {
    stdin: new Writable({ write: (_chunk, _encoding, done): void => done() }),
    stdout: Readable.from([]),
    stderr: Readable.from([]),
    exited: cause.then((error) => ({ code: null, signal: null, error })),
    end: async (): Promise<void> => forget(),
    watchBranches: () => () => [],
  };
}
