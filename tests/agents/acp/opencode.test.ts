import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseDiagnostic } from "../../../src/agents/acp/opencode/log-line.js";
import { correlates, judge } from "../../../src/agents/acp/opencode/provider-errors.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { manualClock } from "../../support/clock.js";
import { readLog, scratch, transcript, world } from "../../support/world.js";

const SAMPLES = readFileSync(new URL("../../fixtures/opencode-stderr.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const LOGGED_AT = Date.parse("2026-12-25T08:48:06.760Z");
const LIMIT = SAMPLES[0].line.replace(SAMPLES[0].pendingSession, "{session}").replace(/2026\S+/, "{now}");
const PATIENCE = 90_000;

/** A child of a scripted OpenCode that plays `steps` once the test says go, and the status server beside it. */
async function openCode(steps, { clock, dialect = "opencode", status, ...spawn } = {}) {
  const folder = scratch();
  const log = join(folder, "log");
  const agent = scriptedAgent({ dialect, log, turns: [{ steps: [{ until: join(folder, "go") }, ...steps] }] });
  const here = await world({ agents: { agent }, clock });
  const child = await here.brood.spawn({ agent: "agent", prompt: "go", ...spawn });
  await expect.poll(() => readLog(log).prompts).toHaveLength(1);
  const [{ argv, env }] = readLog(log).starts;
  const [{ sessionId }] = readLog(log).sent("session/prompt");
  if (status) {
    const server = createServer((request, response) => {
      const allowed = request.headers.authorization === `Basic ${btoa(`opencode:${env.OPENCODE_SERVER_PASSWORD}`)}`;
      response.writeHead(allowed ? 200 : 401).end(JSON.stringify({ [sessionId]: status }));
    }).listen(Number(argv[argv.indexOf("--port") + 1]), "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
  }
  writeFileSync(join(folder, "go"), "");
  return { ...here, child, log, argv, env };
}

const waitingOf = (child) => async () => (await child.show()).waiting;

describe("the sample lines", () => {
  test.each(SAMPLES)("$case: the gates say $verdict", ({ line, pendingSession, verdict }) => {
    const diagnostic = parseDiagnostic(line);
    const passes = diagnostic && correlates(diagnostic, { session: pendingSession, sentAt: LOGGED_AT });
    const retries = [undefined, { next: LOGGED_AT + PATIENCE }, { next: LOGGED_AT + PATIENCE + 1 }];
    const verdicts = retries.map((retry) => (passes ? judge(diagnostic, retry, PATIENCE) : "ignore"));
    expect(verdicts).toEqual(verdict === "depends on the wait" ? ["wait", "wait", "settle"] : Array(3).fill(verdict));
  });

  const failing = SAMPLES.filter(({ verdict }) => verdict === "settle" || verdict === "depends on the wait");
  test.each(failing)("$case: the report says $kind", async ({ line, pendingSession, verdict, ...expected }) => {
    const steps = [{ stderr: line.replace(pendingSession, "{session}") }, { hold: true }];
    const { child, clock } = await openCode(steps, { clock: manualClock(LOGGED_AT) });
    if (verdict !== "settle") {
      await expect.poll(waitingOf(child)).toEqual({ on: "provider" });
      clock.advance(PATIENCE);
    }
    const { error } = await child.wait();
    expect(error.kind).toBe(expected.kind);
    expect(error.provider).toEqual({
      source: "opencode_stderr",
      providerId: "mock",
      modelId: "m1",
      message: error.message,
      occurredAt: "2026-12-25T08:48:06.760Z",
      resetAt: expected.resetAt,
      remediationUrl: expected.remediationUrl,
    });
    for (const lacking of ["\n", ...(expected.messageLacks ?? [])]) expect(error.message).not.toContain(lacking);
  });
});

test("wrong-session, side, stale, malformed and overflow lines change nothing", async () => {
  const harmless = [
    ...SAMPLES.filter(({ verdict }) => verdict === "ignore" || verdict === "leave").map(({ line, pendingSession }) =>
      line.replaceAll(pendingSession, "{session}").replace(/^timestamp=\S+/, "timestamp={now}"),
    ),
    LIMIT.replace("{session}", "ses_other"),
    LIMIT.replace("{now}", "2020-01-01T00:00:00.000Z"),
    LIMIT.replace("{now}", "tomorrow"),
    LIMIT.replace("level=ERROR", "level=WARN"),
    LIMIT.replace("small=false", "small=true"),
    LIMIT.slice(0, -1),
    `${LIMIT} session.id={session}`,
    `tool said: ${LIMIT}`,
  ];
  // Stderr is read in order, so the last line being the one that settles shows that none before it did.
  const steps = [...harmless.map((stderr) => ({ stderr })), { providerError: "Insufficient balance" }, { hold: true }];
  const { child } = await openCode(steps);
  expect((await child.wait()).error.kind).toBe("billing");
  expect((await transcript(child)).map(({ kind }) => kind)).toEqual(["prompt", "outcome"]);
});

test("overflows that compacting does not cure fail the turn", async () => {
  const round = [{ providerError: "This model's maximum context length is 100000 tokens." }, { say: "A summary" }];
  const { child } = await openCode([...round, ...round, ...round, ...round, { hold: true }]);
  expect((await child.wait()).error.kind).toBe("context_overflow");
});

test("another agent's stderr settles nothing", async () => {
  // An exit is heard only after all that came before it on stderr.
  const { child } = await openCode([{ stderr: LIMIT }, { exit: 1 }], { dialect: "generic" });
  expect((await child.wait()).error.kind).toBe("crashed");
});

test("a line that comes after its turn was settled changes nothing", async () => {
  const [idle, written] = [join(scratch(), "idle"), join(scratch(), "written")];
  const late = [{ until: idle }, { stderr: LIMIT }, { run: ["touch", written] }];
  const agent = scriptedAgent({
    dialect: "opencode",
    turns: [
      { when: "brood-report", steps: [{ say: "woken" }] },
      { steps: [{ say: "…" }, { reply: "end_turn" }, ...late] },
    ],
  });
  const { brood, start } = await world({ agents: { agent } });
  const lead = await brood.spawn({ agent: "agent", prompt: "go" });
  const [, keepsItOpen] = await start({ parent: lead.id, background: true });
  await expect.poll(waitingOf(lead)).toEqual({ on: "children" });
  writeFileSync(idle, "");
  await expect.poll(() => existsSync(written)).toBe(true);
  keepsItOpen.end();
  expect(await lead.wait()).toMatchObject({ state: "completed", text: "woken" });
});

test("a line settles only the child whose session it names", async () => {
  const agent = scriptedAgent({
    dialect: "opencode",
    turns: [{ when: "limited", steps: [{ stderr: LIMIT }, { hold: true }] }, { steps: [{ say: "…" }, { hold: true }] }],
  });
  const { brood } = await world({ agents: { agent } });
  const other = await brood.spawn({ agent: "agent", prompt: "other" });
  for await (const { kind } of other.messages()) if (kind === "text") break;
  const limited = await brood.spawn({ agent: "agent", prompt: "limited", background: true });
  expect((await limited.wait()).error.kind).toBe("quota");
  expect((await other.show()).state).toBe("foreground");
});

describe("with the status server", () => {
  test("a far attempt settles at once, with that time and its link", async () => {
    const next = Date.now() + 4 * 3_600_000;
    const link = "https://opencode.ai/workspace/wrk_1/go";
    const status = { type: "retry", next, action: { link } };
    const { child } = await openCode([{ providerError: "rate limit" }, { hold: true }], { status });
    expect((await child.wait()).error).toMatchObject({
      kind: "rate_limit",
      provider: { resetAt: new Date(next).toISOString(), remediationUrl: link },
    });
  });

  test("a far attempt settles even if older updates are read after its line, or an earlier line is being weighed", async () => {
    const status = { type: "retry", next: Date.now() + 4 * 3_600_000 };
    const limited = { providerError: "rate limit" };
    const noise = Array(50).fill({ tool: "Read" });
    const { child } = await openCode([limited, ...noise, limited, ...noise, { hold: true }], { status });
    expect((await child.wait()).error.kind).toBe("rate_limit");
  });

  test("a near attempt shows as waiting, whatever the text, and can be cancelled", async () => {
    const status = { type: "retry", next: Date.now() + 30_000 };
    const { child, clock } = await openCode([{ providerError: "odd" }, { hold: true }], { status });
    await expect.poll(waitingOf(child)).toEqual({ on: "provider", until: new Date(status.next).toISOString() });
    expect((await child.cancel()).state).toBe("cancelled");
    expect(await child.wait()).not.toHaveProperty("usage");
    expect(clock.pending).toEqual([]);
  });
});

test("a child that recovers completes, without the partial text that it repeats", async () => {
  const recovered = join(scratch(), "recovered");
  const started = join(scratch(), "started");
  const retry = [{ until: started }, { providerError: "Overloaded" }, { until: recovered }];
  const { child, clock } = await openCode([{ say: "The ans" }, ...retry, { say: "The answer" }]);
  for await (const { kind } of child.messages()) if (kind === "text") break;
  writeFileSync(started, "");
  await expect.poll(waitingOf(child)).toEqual({ on: "provider" });
  writeFileSync(recovered, "");
  expect(await child.wait()).toMatchObject({ state: "completed", text: "The answer" });
  expect(clock.pending).toEqual([]);
});

test("its server is on loopback with a password, which is on no command line", async () => {
  const { argv, env } = await openCode([{ say: "fine" }]);
  expect(argv.join(" ")).toMatch(/--print-logs --log-level ERROR --hostname 127\.0\.0\.1 --port \d+$/);
  expect(env.OPENCODE_SERVER_PASSWORD).toMatch(/^\w{48}$/);
  expect(JSON.parse(env.OPENCODE_PERMISSION).task).toBe("deny");
});

test("a flood of stderr is drained with no reader, and none of it is kept, even after a crash", async () => {
  const flood = Array(30).fill({ stderr: `PRIVATE PROMPT ${"x".repeat(3000)}` });
  const { brood, child, home } = await openCode([...flood, { exit: 1 }]);
  expect((await child.wait()).error).toMatchObject({
    kind: "crashed",
    message: expect.not.stringContaining("PRIVATE"),
  });
  await brood.close();
  const files = readdirSync(home, { withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ name }) => readFileSync(join(home, name)).includes("PRIVATE"))).toEqual([]);
});
