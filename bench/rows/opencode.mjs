// Twenty real OpenCode children, in one process and in one each. Their model is a server on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { atLeast, mb, ms, timesLess } from "../figures.mjs";
import { here, inLab } from "../lab.mjs";
import { proportionalMemory, treeOf, wallOf } from "../measure.mjs";

const CHILDREN = 20;
/** Twenty processes that start together on a small machine would overrun the handshake's time limit. */
const STARTING = 4;

export async function opencode() {
  const shared = await inLab((lab) => measure(lab, true));
  const apart = await inLab((lab) => measure(lab, false));
  const figure = (of, key, show) => show(of[key]) + (of.repeats > 0 ? ` (${of.repeats} failed and ran again)` : "");
  const line = (work, key, show) => ({
    work,
    ours: figure(shared, key, show),
    beside: `a process each ${figure(apart, key, show)}`,
    ...atLeast(apart[key] / shared[key], 5, timesLess),
  });
  return [
    line(`${CHILDREN} OpenCode children with \`--share\`, wall time`, "wall", ms),
    line("the same, peak memory", "memory", mb),
  ];
}

async function measure(lab, share) {
  const model = createServer(serve).listen(0, "127.0.0.1");
  await once(model, "listening");
  const command = [here("../tests/real-agents/node_modules/.bin/opencode"), "acp"];
  const env = offline(`http://127.0.0.1:${model.address().port}/v1`);
  lab.configure({ agents: { opencode: { command, env } }, limits: { concurrency: CHILDREN } });
  const { pid, spawn } = await lab.daemon();
  let repeats = 0;
  // OpenCode itself fails a run now and then, such as when its processes contend for its database.
  const runOne = async () => {
    const report = await (await spawn({ agent: "opencode", prompt: "Say done.", delegate: false, share })).wait();
    if (report.state === "failed" && ++repeats <= CHILDREN) return runOne();
    assert.equal(report.text, "Done.", JSON.stringify(report));
  };

  let memory = 0;
  const sample = () => {
    memory = Math.max(memory, proportionalMemory(treeOf(pid)));
  };
  const sampling = setInterval(sample, 1000);
  try {
    // The first creates OpenCode's data folder.
    await runTogether(1, model, runOne, sample);
    memory = 0;
    repeats = 0;
    return { wall: await wallOf(() => runTogether(CHILDREN, model, runOne, sample)), memory, repeats };
  } finally {
    clearInterval(sampling);
    model.close().closeAllConnections();
  }
}

/** The model answers nobody until all have asked, so that all are live at once. */
function runTogether(count, model, runOne, onAllLive) {
  return new Promise((resolve, reject) => {
    const held = [];
    let asked = 0;
    let started = 0;
    let ended = 0;
    const start = () => started++ < count && runOne().then(() => ++ended === count && resolve(), reject);
    model.removeAllListeners("turn").on("turn", (response) => {
      start();
      held.push(response);
      if (++asked < count) return;
      onAllLive();
      for (const each of held.splice(0)) answer(each);
    });
    for (let lane = 0; lane < STARTING; lane++) start();
  });
}

/** A request with no tools is one of OpenCode's own, for a title. */
function serve(request, response) {
  json(request).then(
    ({ tools }) => (tools?.length ? this.emit("turn", response) : answer(response)),
    () => response.destroy(),
  );
}

function offline(baseURL) {
  const mock = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL, apiKey: "dummy" },
    models: { m1: { limit: { context: 100_000, output: 4000 } } },
  };
  const config = { model: "mock/m1", small_model: "mock/m1", enabled_providers: ["mock"], provider: { mock } };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      ...config,
      share: "disabled",
      snapshot: false,
      lsp: false,
      formatter: false,
    }),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    npm_config_offline: "true",
  };
}

function answer(response) {
  const choices = [{ index: 0, delta: { role: "assistant", content: "Done." }, finish_reason: "stop" }];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ id: "reply", choices })}\n\ndata: [DONE]\n\n`);
}
