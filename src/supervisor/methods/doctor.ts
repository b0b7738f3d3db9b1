import { z } from "zod";
import type { Abilities } from "../../agents/acp/abilities.js";
import type { Probed } from "../../agents/acp/probe.js";
import { type AcpAgent, agentNames, howToInstall, testedRelease } from "../../config/agents.js";
import { type ChosenAgent, chooseAgent, listAgents, unhonouredNotes } from "../../config/catalog.js";
import { findProgram } from "../../config/find-program.js";
import type { Settings } from "../../config/settings.js";
import { DELETED } from "../../config/working-directory.js";
import { outboxOf } from "../../features/notify/index.js";
import { BroodError, type FailureKind, type Lifecycle, Scope } from "../../lifecycle/index.js";
import { requireBubblewrap } from "../../system/bubblewrap.js";
import type { Confine } from "../../system/launch.js";
import { method, type OwnCall } from "../call.js";

export interface Checkup {
  agents: Diagnosis[];
  /** Of the settings, the definitions and the store. Each names its file or its record. */
  problems: string[];
  /** Whether `--sandbox` works here, and if not, why. */
  sandbox?: { works: boolean; message?: string };
}

export interface Diagnosis {
  name: string;
  /** `unchecked` when starting it could download it. */
  status: "ready" | "faulty" | "missing" | "unchecked";
  version?: string;
  model?: string;
  /** Known only once it has opened a session. */
  supports?: Abilities;
  /** `generic` if broodkit knows nothing of its quirks. */
  dialect?: string;
  /** Of the failure with which a run would end. */
  kind?: FailureKind;
  message?: string;
  hint?: string;
}

/** A command that fetches a package if it must, and runs it. */
const FETCHER = /^(?:\S*\/)?(?:npx|pnpx|bunx|uvx|npm exec|bun x|(?:pnpm|yarn) dlx|pipx run)(?: |$)/;

/** Starts each agent as far as an open session, and ends it again. */
export const doctor = method({
  input: z.strictObject({ agents: z.array(z.string().min(1)).optional() }),
  access: "tree",
  handle: (call, { agents = [] }) => examineAll(call, agents),
});

/** Examines the agents that are named, else the built-in and configured ones, all at once. */
async function examineAll(call: OwnCall, named: string[]): Promise<Checkup> {
  const { cwd, env = {} } = call;
  const where = { cwd, env, home: call.home };
  let settings: Settings;
  try {
    settings = call.settings(cwd, env);
  } catch (error) {
    if (error instanceof BroodError) return { agents: [], problems: [error.message, ...damageIn(call.life)] };
    throw error;
  }
  const catalog = listAgents(settings, where);
  // A program that only shares its name with an agent, such as AWS's `copilot`, is not started unasked.
  const usual = catalog.agents
    .filter(({ name, source }) => source !== "definition" && agentNames(settings).includes(name))
    .map(({ name }) => name);
  const chosen = [...new Set(named.length > 0 ? named : usual)].map((name) => chooseAgent(settings, name, where));
  const examined = chosen.map(async (agent) => ({ name: agent.name, ...(await examine(call, settings, agent)) }));
  const agents = await Promise.all(examined);
  call.signal.throwIfAborted();
  return {
    agents,
    ...(named.length === 0 && { sandbox: examineSandbox() }),
    problems: [
      ...settings.notes,
      ...catalog.problems.map(({ file, message }) => `${file}: ${message}`),
      ...catalog.agents.flatMap(unhonouredNotes),
      ...damageIn(call.life),
      ...outboxOf(call).problems(),
    ],
  };
}

function examineSandbox(): Checkup["sandbox"] {
  try {
    requireBubblewrap();
    return { works: true };
  } catch (error) {
    if (error instanceof BroodError) return { works: false, message: error.message };
    throw error;
  }
}

function damageIn(life: Lifecycle): string[] {
  const ofChildren = life.store.damage().map((damage) => {
    const { id, root } = life.child(damage.child);
    const what = damage.record === "child" ? `child ${id}` : `${damage.record} ${damage.number} of child ${id}`;
    return (
      `The record of ${what} is damaged. \`brood prune\` removes it with its tree when nothing holds that; ` +
      `\`brood prune --discard ${root}\` also throws away the tree's unmerged work and unread reports.`
    );
  });
  const ofItems = life.store
    .damagedItems()
    .map(({ id, to }) => `The record of item ${id} in the inbox of ${to} is damaged. \`brood prune\` clears it.`);
  return [...ofChildren, ...ofItems];
}

export async function examine(
  { caller, home, life: { clock }, processes, signal, env: given }: OwnCall,
  { limits }: Settings,
  { name, runner, model }: ChosenAgent,
  cwd = caller.who.cwd === DELETED ? home : caller.who.cwd,
  confine?: Confine,
): Promise<Omit<Diagnosis, "name">> {
  const env = { ...given, ...runner.env, PWD: cwd, BROOD_HOME: home };
  const [program = ""] = runner.command;
  if (runner.fetched) {
    const hint = `Install it with \`npm install -g ${runner.fetched}\`, or let npx fetch it at its first run.`;
    return { status: "missing", message: "It is not installed.", hint };
  }
  if (runner.install) return { status: "missing", message: "It is not installed.", hint: howToInstall(runner.install) };
  if (!findProgram(program, { env, cwd })) {
    const hint = `Install it, or correct the command of ${runner.name} in the settings.`;
    return { status: "missing", message: `The program ${program} was not found.`, hint };
  }
  if (FETCHER.test(runner.command.join(" "))) {
    const hint = `Try it with \`brood run --agent ${name} Hello\`.`;
    return { status: "unchecked", message: "Its command could download it, so it was not started.", hint };
  }

  const { probe } = await import("../../agents/acp/probe.js");
  signal.throwIfAborted();
  const scope = new Scope(clock, (warning) => process.emitWarning(warning));
  const abort = (): void => scope.abort();
  signal.addEventListener("abort", abort);
  scope.defer(() => signal.removeEventListener("abort", abort));
  const spec = { agent: name, model, cwd, limits, options: {} };
  return judge(
    runner,
    await probe(processes, runner, { spec, env, clock, scope, confine }).finally(() => scope.release()),
  );
}

function judge({ dialect }: AcpAgent, { failure, warnings, ...facts }: Probed): Omit<Diagnosis, "name"> {
  if (failure) return { status: "faulty", ...facts, kind: failure.kind, message: failure.message, hint: failure.hint };
  const tested = testedRelease(dialect);
  const older = tested && facts.version && facts.version.localeCompare(tested.version, "en", { numeric: true }) < 0;
  const advice = older && {
    message: `It is older than ${tested.version}, the release that is tested.`,
    hint: `Upgrade it with \`npm install -g ${tested.name}@${tested.version}\`, or the way you installed it.`,
  };
  if (warnings.length > 0) return { status: "faulty", ...facts, dialect, ...advice, message: warnings.join(" ") };
  return { status: "ready", ...facts, dialect, ...advice };
}
