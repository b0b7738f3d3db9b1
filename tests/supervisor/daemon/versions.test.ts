import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { lockHome } from "../../../src/config/home-lock.js";
import { builtFile, version } from "../../../src/package.js";
import { daemonFolder } from "../../../src/supervisor/daemon/address.js";
import { connectDaemon } from "../../../src/supervisor/daemon/client.js";
import { findDaemon } from "../../../src/supervisor/daemon/control.js";
import { Daemon } from "../../../src/supervisor/daemon/daemon.js";
import { dial } from "../../../src/supervisor/daemon/dial.js";
import { openHost } from "../../../src/supervisor/host.js";
import { Cli } from "../../support/cli.js";

/** A copy of the built package, which runs as the version that it was last given. */
function install(cli: Cli) {
  cpSync(builtFile(""), cli.path("copy/dist"), { recursive: true });
  symlinkSync(builtFile("../node_modules"), cli.path("copy/node_modules"));
  return (as: string, ...args: string[]) => {
    writeFileSync(cli.path("copy/package.json"), JSON.stringify({ type: "module", version: as }));
    return cli.startProgram([process.execPath, cli.path("copy/dist/brood.cjs"), ...args]).done;
  };
}

/** A daemon in this process whose idle timer never fires, so that only a request can end it. */
async function patientDaemon(cli: Cli): Promise<{ served: Promise<void> }> {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const unlock = lockHome(daemonFolder(cli.home));
  const daemon = await Daemon.open(cli.home, await openHost({ home: cli.home }));
  return { served: daemon.serve().finally(unlock) };
}

test("a command replaces an idle daemon of another version", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  const brood = install(cli);
  const { served } = await patientDaemon(cli);
  expect(await brood("99.0.0", "run", "go")).toEqual({ code: 0, stdout: "Done\n", stderr: "" });
  await served;
});

test("a daemon with a live run keeps it, and its version, through an upgrade in place", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }] });
  const brood = install(cli);
  await brood("0.0.1", "run", "--background", "--name", "x", "go");
  const { code, stderr } = await brood("0.0.2", "ps");
  expect(stderr).toMatch(/daemon is broodkit 0\.0\.1, and this is 0\.0\.2\. It is in use.*`brood daemon stop`/);
  expect(code).toBe(1);
  cli.open();
  expect(await brood("0.0.1", "wait", "x")).toMatchObject({ code: 0, stdout: "Done\n" });
});

test("a daemon with a client stays, and one that has agreed to go admits nobody", async () => {
  const cli = new Cli();
  const { served } = await patientDaemon(cli);
  const join = async (as: string) => {
    const line = await dial(cli.home, { type: "join", version: as, env: {}, cwd: "/" });
    line?.socket.destroy();
    return line?.hello;
  };
  const client = await connectDaemon({ home: cli.home, env: {}, cwd: "/", start: false });
  expect(await join("99.0.0")).toMatchObject({ version: version(), retiring: false });
  expect(await client.api.list({})).toMatchObject({ children: [] });
  await client.close();

  expect(await Promise.all([join("99.0.0"), join(version())])).toMatchObject([{ retiring: true }, undefined]);
  await served;
  expect(await findDaemon(cli.home)).toBeUndefined();
});
