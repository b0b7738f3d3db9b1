import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { codeOf } from "../../src/failures/errors.js";
import type { OfflineFactory } from "./offline/offline.js";
import { type Script, startProvider } from "./provider.js";

const CLI = fileURLToPath(new URL("../../dist/brood.cjs", import.meta.url));
const AGENTS = fileURLToPath(new URL("node_modules/.bin", import.meta.url));

/**
 * A scratch user with a real agent, whose model is `script`, and a project to run `brood` in. Each of the `others` has
 * a provider of its own. Nothing of this process's environment is passed on. The test fails if a process outlives the
 * daemon.
 */
export async function setUp(offline: OfflineFactory, script: Script, ...others: [OfflineFactory, Script][]) {
  const first = await standIn(offline, script);
  const agents = [first, ...(await Promise.all(others.map((other) => standIn(...other))))];
  const home = realpathSync(mkdtempSync(join(tmpdir(), "brood-agents-")));
  const project = join(home, "project");
  const env = {
    HOME: home,
    TMPDIR: join(home, "tmp"),
    BROOD_HOME: join(home, "brood"),
    PATH: [AGENTS, dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
    // OpenCode installs its plugin package into any settings folder that it finds.
    npm_config_offline: "true",
    ...Object.fromEntries(agents.flatMap((each) => Object.entries(each.env))),
  };
  for (const folder of [project, env.TMPDIR]) mkdirSync(folder);
  mkdirSync(env.BROOD_HOME, { mode: 0o700 });
  const files = agents.flatMap((each) => Object.entries({ ...each.files, ...each.trusting?.(project) }));
  for (const [path, content] of files) write(join(home, path), content);

  async function brood(...args: string[]) {
    const command = spawn(process.execPath, [CLI, ...args], { cwd: project, env, stdio: ["ignore", "pipe", "pipe"] });
    const [stdout, stderr, [code]] = await Promise.all([
      text(command.stdout),
      text(command.stderr),
      once(command, "close"),
    ]);
    return { code, stdout, stderr };
  }

  /** For a command that prints one record. */
  async function json(...args: string[]) {
    const { code, stdout, stderr } = await brood(...args, "--json");
    expect(stdout, stderr).toMatch(/^\{.*\}\n$/);
    return { code, record: JSON.parse(stdout) };
  }

  onTestFinished(async () => {
    try {
      await brood("daemon", "stop");
      await expect.poll(() => processesOf(home), { timeout: 20_000 }).toEqual([]);
    } finally {
      for (const { pid } of processesOf(home)) process.kill(pid, "SIGKILL");
      rmSync(home, { recursive: true, force: true });
    }
  });

  return {
    agent: first.agent,
    requests: first.requests,
    requestsOf: (name: string) => agents.find(({ agent }) => agent === name)?.requests ?? [],
    configure: (settings: object) => write(join(env.BROOD_HOME, "config.json"), JSON.stringify(settings)),
    project,
    env,
    brood,
    json,
    run: (...args: string[]) => json("run", "--agent", first.agent, ...args),
    processes: () => processesOf(home),
    /** Paths are from the project, which is directly under HOME. */
    write: (path: string, content: string) => write(join(project, path), content),
    read: (path: string) => readFileSync(join(project, path), "utf8"),
  };
}

async function standIn(offline: OfflineFactory, script: Script) {
  const provider = await startProvider(script);
  return { ...(await offline(provider)), requests: provider.requests };
}

function write(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** The live processes of one test, known by its own HOME rather than by anything broodkit does. Needs Linux. */
function processesOf(home: string): { pid: number; args: string[] }[] {
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && procList(pid, "environ").includes(`HOME=${home}`))
    .map((pid) => ({ pid: Number(pid), args: procList(pid, "cmdline") }));
}

/** Empty for a process that has gone, or is another user's. */
function procList(pid: string, file: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0").slice(0, -1);
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return [];
    throw error;
  }
}
