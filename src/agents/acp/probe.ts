import type { AcpAgent } from "../../config/agents.js";
import { type Failure, failureOf, type RunContext, type Spec, sanitize } from "../../lifecycle/index.js";
import type { Processes } from "../../system/processes.js";
import { type Abilities, abilitiesOf } from "./abilities.js";
import { openSession } from "./handshake.js";
import { textAt } from "./json.js";
import { launch } from "./launch.js";
import { type LeaseRequest, Pool } from "./process-pool.js";

export interface Probed {
  /** As the agent gives it in the handshake. */
  version?: string;
  model?: string;
  supports?: Abilities;
  /** What a run's report would warn of, such as a release that is too old. */
  warnings: string[];
  failure?: Failure;
}

type ProbeSetup = Pick<RunContext, "env" | "clock" | "scope"> & { spec: Spec };

/** Takes an agent as far as a run does before its first prompt. The caller releases the scope. Never rejects. */
export async function probe(processes: Processes, agent: AcpAgent, setup: ProbeSetup): Promise<Probed> {
  const probed: Probed = { warnings: [] };
  const context = probeContext(setup, (warning) => probed.warnings.push(warning));
  const { cwd } = setup.spec;
  const request: LeaseRequest = {
    child: context.child.id,
    key: "",
    share: false,
    footprint: { cwd, hasMcpServers: false },
  };
  try {
    const session = await launch(
      { processes, pool: new Pool(setup.clock), request, cwd },
      agent,
      { context, env: context.env, mustAsk: true, ownTools: [] },
      (launched) => {
        const version = textAt(launched.agent, "agentInfo", "version");
        if (version) probed.version = sanitize(version);
        return openSession(launched, context, undefined, []);
      },
    );
    return { ...probed, ...(session.model && { model: sanitize(session.model) }), supports: abilitiesOf(session) };
  } catch (error) {
    return { ...probed, failure: failureOf(error) };
  }
}

/** Nothing done through it is stored. */
function probeContext({ spec, ...setup }: ProbeSetup, warn: RunContext["warn"]): RunContext {
  const ignore = (): void => undefined;
  const lineage = { id: "probe", root: "probe", ancestors: [], reportsTo: "caller:probe" as const };
  return {
    ...setup,
    child: { ...lineage, state: "foreground", run: 1, turns: 0, createdAt: setup.clock.now(), task: "", spec },
    warn,
    history: () => [],
    waitOn: () => ignore,
    record: ignore,
    endMessage: ignore,
    spend: ignore,
    remember: ignore,
  };
}
