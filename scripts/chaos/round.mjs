import { spawn } from "node:child_process";
import { once, setMaxListeners } from "node:events";
import { appendFileSync, closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connectDaemon } from "../../dist/supervisor/daemon/client.js";
import { retireDaemon } from "../../dist/supervisor/daemon/control.js";
import { scriptedAgent } from "../../dist/testing/index.js";
import { Census } from "./census.mjs";
import { commitAsUser, makeCheckout } from "./checkout.mjs";
import { follow } from "./follower.mjs";
import { reviewerScript } from "./gates.mjs";
import { Killer } from "./killer.mjs";
import { BROOD, LIMIT, planRound } from "./plan.mjs";

/** These only catch a hang. */
const LONGEST_ROUND = 120_000;
const LONGEST_EXIT = 30_000;
/** A kill may keep a gate from ever beginning. */
const LONGEST_WAIT_FOR_GATE = 4000;

/** Plays one round in `folder`, lets all its work end, and resolves when its daemon has gone. */
export async function playRound(folder, random, mostKills) {
  const home = join(folder, "home");
  const log = join(folder, "agents.jsonl");
  const { stories, turns } = planRound(folder, random);
  furnish(folder, home, { turns, log, stubborn: random.oneIn(5) });

  const census = new Census(home);
  const env = { PATH: process.env.PATH, HOME: folder, BROOD_HOME: home, ...census.env };
  const killer = new Killer(census, random.branch("kills"), log);
  const stage = { folder, home, env, killer, signal: AbortSignal.timeout(LONGEST_ROUND), commands: 0 };
  setMaxListeners(0, stage.signal);
  const leaveNothing = () => census.killAll();
  process.once("exit", leaveNothing);
  const calm = new AbortController();
  const raging = killer.rage(mostKills, calm.signal);
  const done = new AbortController();
  const following = follow(stage, done.signal);
  const faults = [];
  try {
    await Promise.all(stories.map((story, caller) => tell(stage, caller, story))).finally(() => calm.abort());
    await raging;
    await drain(stage);
    await mergeAll(stage, stories);
    await Promise.all(stories.map((_, caller) => command(stage, caller, ["inbox"])));
  } catch (error) {
    faults.push(`The round did not end: ${error.message}`);
  }
  done.abort();
  faults.push(...(await following));
  const sweeps = await Promise.all(killer.sweeps);
  faults.push(...(await survivors(home, census)));
  process.off("exit", leaveNothing);
  return { faults, kills: killer.kills, freezes: killer.freezes, sweeps };
}

function furnish(folder, home, script) {
  for (const path of [home, join(folder, "printed")]) mkdirSync(path);
  for (const path of [script.log, join(folder, "clients.jsonl"), join(folder, "events.jsonl")]) writeFileSync(path, "");
  makeCheckout(folder);
  const agent = scriptedAgent(script);
  agent.command.splice(1, 0, "--import", new URL("witness.mjs", import.meta.url).href);
  const critic = scriptedAgent(reviewerScript(join(folder, "gates.log")));
  // Few slots, so that kills also meet runs that are queued.
  const settings = { defaultAgent: "actor", agents: { actor: agent, critic }, limits: { concurrency: 2 } };
  writeFileSync(join(home, "config.json"), JSON.stringify(settings));
}

async function tell(stage, caller, story) {
  for (const step of story) {
    if (step.until) await untilLogged(stage, new RegExp(step.until, "m"));
    else if (step.commit) await commitAsUser(stage.folder, step.commit, stage.signal);
    else await command(stage, caller, step);
  }
}

async function untilLogged({ folder }, pattern) {
  const deadline = performance.now() + LONGEST_WAIT_FOR_GATE;
  while (!pattern.test(readFileSync(join(folder, "gates.log"), "utf8")) && performance.now() < deadline)
    await sleep(15);
}

/** Its output goes to a file, so that what it printed before it was killed still counts. */
async function command(stage, caller, args) {
  const { folder, env, killer, signal } = stage;
  const file = `${args.find((part) => part.startsWith("job-")) ?? ""}caller-${++stage.commands}`;
  const output = openSync(join(folder, "printed", file), "w");
  const before = killer.daemons;
  const client = spawn(BROOD[0], [BROOD[1], ...args, "--json"], {
    cwd: folder,
    env: { ...env, BROOD_INBOX: `caller${caller}` },
    stdio: ["ignore", output, "pipe"],
    signal,
  });
  closeSync(output);
  const [stderr, [code, killed]] = await Promise.all([text(client.stderr), once(client, "close")]);
  const entry = { caller, args, file, code, killed, stderr, outlived: killer.daemons > before };
  appendFileSync(join(folder, "clients.jsonl"), `${JSON.stringify(entry)}\n`);
  return entry;
}

/** A wait brings the environment that a run lost with its daemon. A peek leaves the report where it is. */
async function drain({ folder, home, env, signal }) {
  const { api, close } = await connectDaemon({ home, env, cwd: folder });
  try {
    for (let live = await api.list({}); live.children.length > 0; live = await api.list({})) {
      await Promise.race(live.children.map(({ id }) => api.wait({ id, peek: true }, signal)));
    }
  } finally {
    await close();
  }
}

/** Also those that were merged before, which must change nothing. Only a child that was never made may fail now. */
async function mergeAll(stage, stories) {
  for (const [caller, story] of stories.entries()) {
    if (story.at(-1)[0] !== "merge") continue;
    await merge(stage, caller, story.at(-1));
  }
}

/** No mend starts while a limit is known, so the merge is asked again until that has reset. */
async function merge(stage, caller, args) {
  const { code, file } = await command(stage, caller, args);
  const printed = readFileSync(join(stage.folder, "printed", file), "utf8");
  // A child that has failed with no work makes the command fail. The laws look at why it has.
  if (code === 0 || code === 4 || printed.includes('"state":"unchanged"')) return;
  if (!printed.includes(LIMIT.error.message)) throw new Error(`a merge gave ${printed}`);
  await merge(stage, caller, args);
}

/** Names what is left once the daemon has had time to go, and ends it. */
async function survivors(home, census) {
  const left = () => [...census.members(), ...census.watchdogs()];
  for (const deadline = performance.now() + LONGEST_EXIT; left().length > 0 && performance.now() < deadline; ) {
    await retireDaemon(home);
    await sleep(50);
  }
  const faults = left().map(({ pid, kind = "watchdog" }) => `Process ${pid} (${kind}) was left.`);
  census.killAll();
  return faults;
}
