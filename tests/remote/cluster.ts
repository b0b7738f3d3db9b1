import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { openWithClock } from "../../src/surfaces/library/open.js";
import { broodCommand } from "../support/cli.js";
import { scratch } from "../support/world.js";

const PATIENTLY = { timeout: 120_000, interval: 300 };

/** A real Temporal server on loopback for one test file, and real worker processes. `temporal` must be on the PATH. */
export function cluster() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "brood-remote-")));
  const started = new Set();
  let address;
  let server;

  function launch([program, ...args], options) {
    const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"], ...options });
    const running = { process: child, said: "", exited: once(child, "exit") };
    child.stderr.on("data", (text) => (running.said += text));
    started.add(running);
    return running;
  }

  async function end(running) {
    running.process.kill("SIGKILL");
    await running.exited;
    started.delete(running);
  }

  const temporal = (...args) =>
    execFileSync("temporal", [...args, "--address", address], { encoding: "utf8", stdio: "pipe" });

  async function startServer() {
    const [host, port] = address.split(":");
    const args = ["--headless", "--ip", host, "--port", port, "--db-filename", join(folder, "temporal.db")];
    server = launch(["temporal", "server", "start-dev", ...args], { env: { PATH: process.env.PATH, HOME: folder } });
    await vi.waitFor(() => temporal("operator", "namespace", "describe", "--namespace", "default"), PATIENTLY);
  }

  beforeAll(async () => {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    address = `127.0.0.1:${probe.address().port}`;
    await once(probe.close(), "close");
  });
  afterAll(async () => {
    for (const running of started) await end(running);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  return {
    temporal,
    folder,
    stopServer: () => end(server),
    startServer,

    /** `name` is its home, so one that is started again under it is the same worker. */
    async worker(name, { queue, agents = {}, concurrency = 4, env = {}, settings = {} }) {
      if (!server) await startServer();
      const home = join(folder, name);
      mkdirSync(home, { recursive: true });
      writeFileSync(join(home, "config.json"), JSON.stringify({ agents, ...settings }));
      const worker = launch([...broodCommand, "worker", "--queue", queue, "--concurrency", String(concurrency)], {
        cwd: home,
        env: { PATH: process.env.PATH, HOME: home, BROOD_HOME: home, TEMPORAL_ADDRESS: address, WORKER: name, ...env },
      });
      await vi.waitFor(() => expect(worker.said).toContain("Working for the queue"), PATIENTLY);
      return { ...worker, home, port: Number(/:(\d+)\.$/m.exec(worker.said)[1]), end: () => end(worker) };
    },

    async supervisor(options = {}, clock = undefined) {
      if (!server) await startServer();
      vi.stubEnv("TEMPORAL_ADDRESS", address);
      vi.stubEnv("CALLERS_SECRET", "stays at home");
      const brood = await openWithClock({ home: scratch(), permissionTimeout: "5m", ...options }, clock).finally(() =>
        vi.unstubAllEnvs(),
      );
      onTestFinished(() => brood.close());
      return brood;
    },
  };
}
