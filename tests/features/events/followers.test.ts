import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/index.js";
import { dial } from "../../../src/supervisor/daemon/dial.js";
import { Cli, jsonLines } from "../../support/cli.js";
import { eventsUntil } from "../../support/events.js";

async function connected(steps = [{ say: "Done." }]) {
  const cli = new Cli().agents({ worker: steps });
  const brood = await connect({ home: cli.home });
  onTestFinished(() => brood.close());
  const spawn = (options = {}) => brood.spawn({ prompt: "go", cwd: cli.folder, background: true, ...options });
  /** Resolves when the program's connection has seen it go too, since a read is made again. */
  async function killDaemon() {
    const { hello, closed } = await dial(cli.home, { type: "status" });
    process.kill(hello.pid, "SIGKILL");
    await closed;
    await brood.list();
  }
  return { cli, brood, spawn, killDaemon };
}

test("the command and the library follow across many deaths of the daemon and a stop, missing nothing", async () => {
  const { cli, brood, spawn, killDaemon } = await connected();
  const following = eventsUntil(brood.events(), { seq: 6 });
  const command = cli.start(["events", "--follow", "--after", "0", "--json"]);
  const printed = () => jsonLines(command.output.stdout);
  await (await spawn()).wait();
  await expect.poll(printed).toHaveLength(2);
  for (let kills = 0; kills < 5; kills++) await killDaemon();
  const child = await spawn();
  await killDaemon();
  await child.wait();
  await (await dial(cli.home, { type: "stop" })).closed;
  await brood.list();
  await (await spawn()).wait();

  const all = await cli.json("events");
  expect(all.filter(({ type }) => type === "ended")).toHaveLength(3);
  expect(await following).toEqual(all.slice(0, 6));
  await expect.poll(printed).toEqual(all);
  expect(command.output.stderr).toBe("");
}, 120_000);

test("through `connect`, metadata comes back, and a lease from a dead daemon lets nothing else go", async () => {
  const { brood, spawn, killDaemon } = await connected();
  await spawn({ inbox: "first", metadata: { ticket: 12 } });
  await spawn({ inbox: "second" });
  await eventsUntil(brood.events({ after: 0 }), { seq: 4 });
  let second;
  let fail;
  await brood.inbox("first", {
    async handle() {
      await killDaemon();
      const handle = () => new Promise((_, reject) => (fail = reject));
      second = brood.inbox("second", { handle });
      await expect.poll(() => fail).toBeDefined();
    },
  });
  fail(new Error("Not now."));
  await expect(second).rejects.toThrow("Not now.");
  expect(await brood.inbox("second")).toHaveLength(1);
  expect(await brood.inbox("first")).toMatchObject([{ repeated: true, metadata: { ticket: 12 } }]);
  expect(await brood.list({ all: true })).toMatchObject([{ metadata: { ticket: 12 } }, {}]);
});

test("a person reads one harmless line for each event, and a wrong seq or job is refused", async () => {
  const { cli, brood, spawn } = await connected([{ ask: "echo \u001b[2Jone\ntwo", kind: "execute" }]);
  const events = brood.events();
  const child = await spawn({ job: "night" });
  const { request } = (await eventsUntil(events, { type: "request" })).at(-1);
  await brood.deny(request.id);
  await child.wait();
  const [read, seq, job] = await Promise.all([
    cli.run("events", "--after", "1", "--job", "night"),
    cli.run("events", "--after", "1.5"),
    cli.run("events", "--job", "nigth"),
  ]);
  expect(read.stdout).not.toContain("\u001b");
  expect(read.stdout.trimEnd().split("\n")).toEqual(
    [
      /^2 .* task .*: working$/,
      /^3 .* request .*one.*two/,
      /^4 .* answered .*: denied$/,
      /^5 .* ended /,
      /^6 .* task .*: failed$/,
      /^7 .* night {2}job /,
    ].map((line) => expect.stringMatching(line)),
  );
  expect(seq).toMatchObject({ code: 2, stderr: expect.stringContaining("Expected an event's seq") });
  expect(job).toMatchObject({ code: 4, stderr: expect.stringContaining('There is no job "nigth"') });
});

test("the webhook example forwards each request and report, across a refusal, its own death and the daemon's", async () => {
  const { cli, spawn, killDaemon } = await connected([{ ask: "npm test", kind: "execute" }]);
  const posts = [];
  const server = createServer(async (request, response) => {
    response.writeHead(posts.push(await json(request)) === 1 ? 503 : 200).end();
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const example = [process.execPath, resolve("examples/webhook.mjs"), `http://127.0.0.1:${server.address().port}`];
  const place = () => existsSync(cli.path("webhook.seq")) && readFileSync(cli.path("webhook.seq"), "utf8");

  const first = cli.startProgram(example);
  const child = await spawn();
  await expect.poll(place).toBe("2");
  first.process.kill("SIGKILL");
  await first.done;
  await child.cancel();
  cli.startProgram(example);
  await expect.poll(place).toBe("4");
  await killDaemon();
  await spawn();
  await expect.poll(place).toBe("6");
  expect(posts.map(({ seq, type }) => `${seq} ${type}`)).toEqual(["2 request", "2 request", "4 ended", "6 request"]);
});
