import { expect, test } from "vitest";
import { findDaemon } from "../../../../src/supervisor/daemon/control.js";
import { Cli } from "../../../support/cli.js";
import { anotherHost, serve } from "./host.js";

function gated(): Cli {
  const cli = new Cli();
  return cli.agents({ worker: [cli.gate(), { say: "the answer" }] });
}

test("what a host that exits has not read is the user's, once, also after a restart of the daemon", async () => {
  const cli = gated();
  const server = await serve(cli, { through: anotherHost });
  await server.start("unread");
  await server.start("awaited");
  const pid = await cli.daemonPid();
  cli.open();
  const { id } = await cli.until("unread", { state: "completed" });
  await cli.until("awaited", { state: "completed" });
  expect(await cli.json("inbox")).toEqual([]);

  await server.client.close();
  if ((await findDaemon(cli.home))?.pid === pid) process.kill(pid, "SIGKILL");
  expect((await cli.start(["inbox", "--json"], { env: { BROOD_INBOX: "desk" } }).done).stdout).toBe("");
  expect((await cli.run("wait", "awaited")).stdout).toContain("the answer");
  expect(await cli.json("inbox")).toMatchObject([{ child: id, text: "the answer" }]);
  await cli.run("daemon", "stop");
  expect(await cli.json("inbox")).toEqual([]);
});

test("a user who waits gets the report of a child whose host is killed while it works", async () => {
  const cli = gated();
  const server = await serve(cli, { through: anotherHost });
  await server.start("slow");
  const waiting = cli.start(["inbox", "--wait"]);
  process.kill(server.pid, "SIGKILL");
  await cli.until("slow", { state: "background" });
  cli.open();
  expect((await waiting.done).stdout).toContain("the answer");
  expect(await cli.json("inbox")).toEqual([]);
});
