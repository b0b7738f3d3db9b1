import type { AcpAgent } from "../../config/agents.js";
import { type Failure, failureOf, type RunContext, type Spec, sanitize } from "../../lifecycle/index.js";
import type { Confine } from "../../system/launch.js";
import type { Processes } from "../../system/processes.js";
import { type Abilities, abilitiesOf } from "./abilities.js";
import { openSession } from "./handshake.js";
import { textAt } from "./json.js";
import { launch } from "./launch.js";
import { Pool } from "./process-pool.js";

export interface Probed {
  /** As the agent gives it in the handshake. */
  version?: string;
  model?: string;
  supports?: Abilities;
  /** What a run's report would warn of, such as a release that is too old. */
  warnings: string[];
  failure?: Failure;
}

type ProbeSetup = Pick<RunContext, "env" | "clock" | "scope"> & { spec: Spec; confine?: Confine };

/** Takes an agent as far as a run does before its first prompt. The caller releases the scope. Never rejects. */
export async function probe(processes: Processes, agent: AcpAgent, setup: ProbeSetup): Promise<Probed> {
  const probed: Probed = { warnings: [] };
  const context = probeContext(setup, (warning) => probed.warnings.push(warning));
  const { confine } = setup;
  const { cwd } = setup.spec;
  const request = { child: context.child.id, key: "", share: false as const, footprint: { cwd, hasMcpServers: false } };
  const program = { agent, processes, context, cwd, env: context.env, mustAsk: true, ownTools: [], mcpServers: [] };
  try {
    const session = await launch({ ...program, confine, pool: new Pool(setup.clock), request }, (launched) => {
      const version = textAt(launched.agent, "agentInfo", "version");
      if (version) probed.version = sanitize(version);
      return openSession(launched, context);
    });
    return { ...probed, ...(session.model && { model: sanitize(session.model) }), supports: abilitiesOf(session) };
  } catch (error) {
    return { ...probed, failure: failureOf(error) };
  }
}

/** Nothing done through it is stored. */
function probeContext({ spec, confine: _, ...setup }: ProbeSetup, warn: RunContext["warn"]): RunContext {
  const ignore = (): void => undefined;
  const lineage = { id: "probe", root: "probe", ancestors: [], reportsTo: "caller:probe" as const };
  const firstRun = { state: "foreground" as const, run: 1, turns: 0, createdAt: setup.clock.now() };
  const child = { ...lineage, ...firstRun, task: "", spec };
  const unstored = { record: ignore, endMessage: ignore, spend: ignore, remember: ignore };
  return { ...setup, ...unstored, child, warn, history: () => [], waitOn: () => ignore };
}
