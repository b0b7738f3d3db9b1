import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { Child } from "../../src/lifecycle/records.js";
import { builtFile } from "../../src/package.js";
import { connectDaemon } from "../../src/supervisor/daemon/client.js";
import { dial } from "../../src/supervisor/daemon/dial.js";
import { type Script, type Step, scriptedAgent } from "../../src/testing/index.js";
import { scratch } from "./scratch.js";

export const broodCommand = [process.execPath, builtFile("brood.cjs")];

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  process: ChildProcess;
  /** What it has printed so far. */
  output: Result;
  done: Promise<Result>;
}

interface RunOptions {
  /** Without it, stdin stays open and silent, as it does in an agent's shell. */
  input?: string | Buffer;
  env?: Record<string, string>;
  stdio?: StdioOptions;
  cwd?: string;
}

/** The built command with a home of its own. Its commands and its daemon end with the test. */
export class Cli {
  readonly folder = scratch("brood-cli-");
  readonly env: Record<string, string>;
  readonly #running: Running[] = [];

  /** `home` is a path below the test's folder. */
  constructor(home = "") {
    this.env = { PATH: process.env.PATH ?? "", HOME: this.folder, BROOD_HOME: this.path(home), TZ: "UTC" };
    onTestFinished(async () => {
      for (const running of this.#running) running.process.kill("SIGKILL");
      await Promise.all(this.#running.map((running) => running.done));
      // Not stopDaemon, which also waits for init to collect the process: a second a test in some containers.
      await (await dial(this.home, { type: "stop" }))?.closed;
    });
  }

  get home(): string {
    return this.env.BROOD_HOME as string;
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  /** Defines scripted agents, each by a script or by the steps of every turn. The first is the default. */
  agents(scripts: Record<string, Script | Step[]>): this {
    const entries = Object.entries(scripts).map(([name, script]) => [
      name,
      scriptedAgent(Array.isArray(script) ? { turns: [{ steps: script }] } : script),
    ]);
    const settings = { defaultAgent: Object.keys(scripts)[0], agents: Object.fromEntries(entries) };
    writeFileSync(join(this.home, "config.json"), JSON.stringify(settings));
    return this;
  }

  /** Writes a shell script into the test's folder. */
  script(name: string, text: string): void {
    writeFileSync(this.path(name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }

  /** A step that waits until `open(name)`. */
  gate(name = "gate"): Step {
    return { until: this.path(name) };
  }

  open(name = "gate"): void {
    writeFileSync(this.path(name), "");
  }

  start(args: string[], options: RunOptions = {}): Running {
    return this.startProgram([...broodCommand, ...args], options);
  }

  startProgram([program = "", ...args]: string[], { input, env, stdio, cwd = this.folder }: RunOptions = {}): Running {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, stdio });
    const output: Result = { code: null, stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]?.setEncoding("utf8").on("data", (text: string) => {
        output[stream] += text;
      });
    }
    // A command may exit without reading its input.
    child.stdin?.on("error", () => undefined);
    if (input !== undefined) child.stdin?.end(input);
    const done = new Promise<Result>((resolve) => child.once("close", (code) => resolve({ ...output, code })));
    const running = { process: child, output, done };
    this.#running.push(running);
    return running;
  }

  run(...args: string[]): Promise<Result> {
    return this.start(args).done;
  }

  /** The records that a command prints with --json. */
  async json<Line = Record<string, unknown>>(...args: string[]): Promise<Line[]> {
    return jsonLines((await this.run(...args, "--json")).stdout);
  }

  /** Starts a child in the background, and gives its id. */
  async background(name: string, ...args: string[]): Promise<string> {
    const result = await this.run("run", "--background", "--name", name, ...args, "go");
    expect(result).toMatchObject({ code: 0, stderr: "" });
    return result.stdout.trim();
  }

  /** The child of that name, once it exists and has these fields. It asks as `brood show` does, without a process. */
  async until(name: string, fields: object = {}): Promise<Child> {
    let child: Child | undefined;
    const look = async (): Promise<Child | undefined> => {
      const { api, close } = await connectDaemon({ home: this.home, env: this.env, cwd: this.folder });
      ({ child } = await api.show({ id: name }).finally(close));
      return child;
    };
    await expect.poll(look).toMatchObject({ name, ...fields });
    return child as Child;
  }

  async untilSaid(name: string, text: string): Promise<void> {
    await expect.poll(async () => (await this.run("logs", name)).stdout).toContain(text);
  }

  async daemonPid(): Promise<number> {
    const [status] = await this.json<{ pid: number }>("daemon", "status");
    if (!status?.pid) throw new Error("The test's daemon is not running.");
    return status.pid;
  }

  /** The process id that a scripted agent wrote to its log, or a `leave` step to its pidFile. */
  pidIn(name: string): number {
    return Number(/\d+/.exec(readFileSync(this.path(name), "utf8"))?.[0]);
  }
}

export function jsonLines<Line = Record<string, unknown>>(text: string): Line[] {
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
