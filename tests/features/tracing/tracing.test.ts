import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDatabase } from "../../../src/store/sqlite.js";
import { Cli } from "../../support/cli.js";
import { runProgram } from "../../support/program.js";
import { scratch, world } from "../../support/world.js";

/** An OTLP endpoint on loopback, and the variables that point at it. */
async function collector({ protocol = "http/json", answers = true } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    if (answers) response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: protocol };
  const spans = () =>
    requests
      .flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans)
      .map((span) => ({
        ...span,
        ...Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
      }));
  return { env, requests, spans, close };
}

function useEnv(env: Record<string, string>) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Each span as "child.run[.turn] outcome < its parent". */
function outline(spans) {
  const label = (span) => [span["brood.child.name"], span["brood.run"], span["brood.turn"]].filter(Boolean).join(".");
  const labels = new Map(spans.map((span) => [span.spanId, label(span)]));
  return spans.map((span) => `${label(span)} ${span["brood.outcome"]} < ${labels.get(span.parentSpanId) ?? ""}`).sort();
}

test("every run and turn has one span, nested as the tree is, across follow-ups and a restart, with no text", async () => {
  const { env, spans, requests } = await collector();
  useEnv(env);
  const { brood, home, start, turnOf } = await world();
  const [lead, first] = await start({ name: "lead", prompt: "SECRET prompt" });
  const [kid, kidTurn] = await start({ name: "kid", background: true }, first);
  kidTurn.fail("SECRET error");
  await (await brood.get(kid.id)).wait();
  first.end();
  (await turnOf(lead)).end("SECRET report");
  await lead.wait();
  await brood.close();

  const later = await world({ home });
  await (await later.brood.get(kid.id)).send("again", { background: true });
  await later.turnOf(kid);
  await (await later.brood.get(kid.id)).cancel();
  await (await later.brood.get(lead.id)).send("again", { background: true });
  await later.turnOf(lead);
  await later.brood.close();

  expect(outline(spans())).toEqual([
    "kid.1 failed < lead.1.1",
    "kid.1.1 failed < kid.1",
    "kid.2 cancelled < lead.1",
    "kid.2.1 cancelled < kid.2",
    "lead.1 completed < ",
    "lead.1.1 completed < lead.1",
    "lead.1.2 completed < lead.1",
    "lead.2 cancelled < lead.1",
    "lead.2.1 cancelled < lead.2",
  ]);
  expect(new Set(spans().map((span) => span.traceId)).size).toBe(1);
  expect(spans().find((span) => span.name !== "turn")).toMatchObject({
    name: "invoke_agent puppet",
    status: { code: 2 },
    "error.type": "unknown",
    "gen_ai.conversation.id": kid.id,
  });
  expect(JSON.stringify(requests)).not.toContain("SECRET");
  expect(globalThis[Symbol.for("opentelemetry.js.api.1")]).toBeUndefined();
});

test("when the store breaks, a run that can never be published still has its spans ended once", async () => {
  const { env, spans } = await collector();
  useEnv(env);
  const { brood, home, start } = await world();
  const [lead] = await start({ name: "lead" });
  const rival = openDatabase(join(home, "brood.db"));
  rival.exec("BEGIN IMMEDIATE");
  await expect(lead.send("more")).rejects.toThrow("Another program is writing");
  rival.close();
  await brood.close();
  expect(outline(spans())).toEqual(["lead.1 failed < ", "lead.1.1 failed < lead.1"]);
});

test("the daemon exports an ACP agent's run under the GenAI conventions", async () => {
  const { env, spans, requests } = await collector();
  const cli = new Cli().agents({
    a: { models: ["acme/m1"], turns: [{ steps: [{ say: "Done" }, { usage: { inputTokens: 7, outputTokens: 3 } }] }] },
  });
  Object.assign(cli.env, env, { OTEL_SERVICE_NAME: "nightly", OTEL_EXPORTER_OTLP_HEADERS: "x-team=blue" });
  await cli.run("run", "--model", "acme/m1", "go");
  await expect.poll(spans).toHaveLength(2);
  expect(spans()[1]).toMatchObject({
    name: "invoke_agent a",
    kind: 3,
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.provider.name": "acme",
    "gen_ai.agent.name": "a",
    "gen_ai.request.model": "acme/m1",
    "gen_ai.usage.input_tokens": 7,
    "gen_ai.usage.output_tokens": 3,
  });
  expect(requests[0]).toMatchObject({
    url: "/v1/traces",
    headers: { "x-team": "blue" },
    body: expect.stringContaining('"nightly"'),
  });
});

/** Runs one child in a program of its own, which must exit by itself. */
async function hostProgram(env: Record<string, string>) {
  const { code, stdout, stderr } = await runProgram(`
    for (const name in process.env) if (name.startsWith("OTEL_")) delete process.env[name];
    Object.assign(process.env, ${JSON.stringify(env)});
    const brood = await openSupervisor({ home: ${JSON.stringify(scratch())}, agents: { a: defineAgent(async () => "Done") } });
    const { state } = await (await brood.spawn({ agent: "a", prompt: "go" })).wait();
    await brood.close();
    const { cache } = (await import("node:module")).createRequire(process.cwd() + "/");
    console.log(state, Object.keys(cache).some((file) => file.includes("@opentelemetry")) ? "loaded" : "unloaded");`);
  expect(code).toBe(0);
  return stdout + stderr;
}

test("OpenTelemetry is loaded only when it is asked for and can be served", async () => {
  const { env, requests } = await collector({ protocol: "" });
  const variants = [{}, { ...env, OTEL_SDK_DISABLED: "true" }, { ...env, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, env];
  expect(await Promise.all(variants.map(hostProgram))).toEqual([
    "completed unloaded\n",
    "completed unloaded\n",
    expect.stringMatching(/^completed unloaded\n.*exports no traces/),
    "completed loaded\n",
  ]);
  expect([...new Set(requests.map(({ headers }) => headers["content-type"]))]).toEqual(["application/x-protobuf"]);
});

test("a collector that is gone, or never answers, fails nothing and keeps no program alive", async () => {
  const [gone, silent] = [await collector(), await collector({ answers: false })];
  gone.close();
  expect(await Promise.all([gone.env, silent.env].map(hostProgram))).toEqual(Array(2).fill("completed loaded\n"));
});
