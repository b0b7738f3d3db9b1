import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { connectDaemon } from "../dist/supervisor/daemon/client.js";
import { spawnOn } from "../dist/surfaces/library/handle.js";
import { timed } from "./measure.mjs";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const FAKE = { command: [process.execPath, here("agent.cjs")] };

const NODE_24 = here("node_modules/node/bin/node");

/** Lends `use` a scratch user with a clean environment, and then ends and removes all that was started for it. */
export async function inLab(use) {
  const lab = new Lab();
  try {
    return await use(lab);
  } finally {
    await lab.close();
  }
}

class Lab {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "brood-bench-")));
  home = join(this.folder, "brood");
  cwd = join(this.folder, "project");
  env = { HOME: this.folder, BROOD_HOME: this.home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  #endings = [() => rmSync(this.folder, { recursive: true, force: true })];

  constructor() {
    for (const folder of [this.home, this.cwd]) mkdirSync(folder, { mode: 0o700 });
    this.configure({});
  }

  configure(settings) {
    const all = { defaultAgent: "fake", agents: { fake: FAKE }, ...settings };
    writeFileSync(join(this.home, "config.json"), JSON.stringify(all));
  }

  node(...args) {
    return timed([process.execPath, ...args], { cwd: this.cwd, env: this.env });
  }

  brood(...args) {
    return this.node(here("../dist/brood.cjs"), ...args);
  }

  bare(...args) {
    return this.node(here("bare.cjs"), ...args);
  }

  acpx(...args) {
    const agent = FAKE.command.map((word) => JSON.stringify(word)).join(" ");
    const command = [NODE_24, here("node_modules/.bin/acpx"), "--agent", agent, "--format", "quiet", ...args];
    return timed(command, { cwd: this.cwd, env: this.env });
  }

  /** Starts the daemon, and keeps it up. `spawn` is the library's. */
  async daemon() {
    const { hello, api, close } = await connectDaemon(this);
    this.#endings.push(() => close().then(() => this.brood("daemon", "stop")));
    return { pid: hello.pid, api, spawn: spawnOn(api) };
  }

  /** A stored acpx session with a live agent. `pid` is that of acpx's process, which owns the agent. */
  async acpxSession(name = "bench") {
    await this.acpx("sessions", "new", "--name", name);
    this.#endings.push(() => this.acpx("sessions", "close", name));
    const prompt = (text) => this.acpx("prompt", "--session", name, text);
    return { prompt, pid: Number((await prompt("parent")).stdout) };
  }

  async close() {
    for (const end of this.#endings.reverse()) await end();
  }
}
