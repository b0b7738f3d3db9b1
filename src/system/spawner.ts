import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import { builtFile } from "../package.js";
import type { BriefCommand, Output } from "./brief-command.js";
import { Members, ownStart } from "./find-members.js";
import type { Ledger } from "./ledger.js";
import { MARKER } from "./marker.js";
import { sweep } from "./sweep.js";

/** Commands are known by their markers. */
export type SpawnerOrder = { run: BriefCommand } | { abort: string };
export type SpawnerAnswer = { marker: string; output?: Output; error?: { message: string; code?: string } };

/** The helper is started once so many commands have run without it, and is ended after so long with none. */
const WORTH_IT = 20;
const IDLE_TIME = 10_000;
/** A smaller heap and fewer threads make each of its forks cheaper. */
const SMALL = ["--max-semi-space-size=1", "--v8-pool-size=1", "--no-opt"];

/**
 * A small helper process that starts brief commands for a supervisor. A fork blocks its process for a time that grows
 * with that process's memory, so a supervisor with thousands of tasks would do little else than start git.
 */
export class Spawner {
  #helper?: { process: ChildProcess; isReady: boolean; exited: Promise<void> };
  #count = 0;
  #idle?: NodeJS.Timeout;
  readonly #waiting = new Map<string, (answer?: SpawnerAnswer) => void>();

  constructor(private readonly ledger: Ledger) {}

  /** Gives nothing if the caller is to run the command itself. */
  run(command: BriefCommand, signal: AbortSignal): Promise<Output> | undefined {
    if (command.descriptors?.length) return undefined;
    if (!this.#helper && ++this.#count >= WORTH_IT) this.#start();
    const { process: helper, isReady } = this.#helper ?? {};
    return isReady && helper?.connected ? this.#ask(helper, command, signal) : undefined;
  }

  /** Ends the helper, and with it any command that it is running. */
  async stop(): Promise<void> {
    const { process: helper, isReady, exited } = this.#helper ?? {};
    clearTimeout(this.#idle);
    helper?.ref();
    if (!isReady) helper?.kill("SIGKILL");
    else if (helper?.connected) helper.disconnect();
    await exited;
  }

  #start(): void {
    const proof = { marker: randomUUID(), since: ownStart() };
    this.#count = 0;
    this.ledger.record(proof);
    // The last argument only shows whose helper this is.
    const helper = spawn(process.execPath, [...SMALL, builtFile("system/spawner-main.js"), this.ledger.folder], {
      argv0: "brood-spawner",
      cwd: "/",
      env: { [MARKER]: proof.marker },
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
    });
    // An error is a failure to start it, or to send to one that has died.
    helper.on("error", () => undefined);
    if (helper.pid === undefined) return;
    const exited = new Promise((resolve) => helper.once("exit", resolve)).then(() => {
      this.#helper = undefined;
      this.ledger.forget(proof.marker);
      for (const answer of this.#waiting.values()) answer();
    });
    const started = { process: helper, isReady: false, exited };
    helper.on("message", (answer: SpawnerAnswer) => {
      started.isReady = true;
      this.#waiting.get(answer.marker)?.(answer);
    });
    this.#helper = started;
    this.#rest(helper);
  }

  async #ask(helper: ChildProcess, command: BriefCommand, signal: AbortSignal): Promise<Output> {
    const { marker } = command.proof;
    const send = (order: SpawnerOrder): unknown => helper.send(order);
    const answered = new Promise<SpawnerAnswer | undefined>((resolve) => this.#waiting.set(marker, resolve));
    clearTimeout(this.#idle);
    helper.ref();
    send({ run: command });
    const stopping = addAbortListener(signal, () => send({ abort: marker }));
    const { output, error } = (await answered) ?? {};
    stopping[Symbol.dispose]();
    this.#waiting.delete(marker);
    if (this.#waiting.size === 0 && helper.connected) this.#rest(helper);
    if (error) throw Object.assign(new Error(error.message), error);
    if (output) return output;
    await sweep(new Members(command.proof));
    return { code: null, stdout: "", stderr: "" };
  }

  /** An idle helper keeps no program from ending. */
  #rest(helper: ChildProcess): void {
    clearTimeout(this.#idle);
    helper.unref();
    helper.channel?.unref();
    this.#idle = setTimeout(() => void this.stop(), IDLE_TIME).unref();
  }
}
