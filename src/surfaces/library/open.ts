import { z } from "zod";
import { findHome } from "../../config/home.js";
import { type AgentSettings, loadSettings, type SettingsInput } from "../../config/settings.js";
import { layerSchema } from "../../config/settings-schema.js";
import { validate } from "../../config/validate.js";
import { workingDirectory } from "../../config/working-directory.js";
import { BroodError, type Clock } from "../../lifecycle/index.js";
import type { Catalog } from "../../supervisor/api.js";
import { catalogIn } from "../../supervisor/catalog.js";
import { lastingApi } from "../../supervisor/daemon/lasting-api.js";
import { Link } from "../../supervisor/daemon/link.js";
import { openHost } from "../../supervisor/host.js";
import type { HostedFunction } from "../../supervisor/open-session.js";
import { withoutAgentVariables } from "../../system/environment.js";
import { childTools } from "../mcp/child-tools.js";
import { type Agent, hosted } from "./agent.js";
import { type Brood, broodOn } from "./brood.js";

/** Any key of the settings files may be given here, and overrides them. */
export interface SupervisorOptions extends Omit<SettingsInput, "agents" | "$schema"> {
  /** Where the store is. By default $BROOD_HOME, or the platform's state folder. */
  home?: string;
  /** Functions from `defineAgent`, and ACP agents as the settings describe them. */
  agents?: Record<string, Agent | AgentSettings>;
}

const connectOptions = z.strictObject({ home: z.string().min(1).optional() });
/** The settings among them are checked once the functions are set apart. */
const openOptions = z.looseObject({ ...connectOptions.shape, agents: z.record(z.string(), z.unknown()).optional() });

/** Hosts a supervisor in this process, which owns the home until `close`. */
export function openSupervisor(options: SupervisorOptions = {}): Promise<Brood> {
  return openWithClock(options);
}

export async function openWithClock(options: SupervisorOptions, clock?: Clock): Promise<Brood> {
  validate(openOptions, options, "openSupervisor");
  const { home = findHome(process.env), agents = {}, ...rest } = options;
  const functions = new Map<string, HostedFunction>();
  const commands: Record<string, AgentSettings> = {};
  for (const [name, agent] of Object.entries(agents)) {
    if (typeof agent === "function") {
      throw new BroodError("usage", `openSupervisor: agents.${name} is a bare function. Wrap it in defineAgent().`);
    }
    if (agent instanceof Object && "run" in agent) functions.set(name, hosted(agent));
    else commands[name] = agent;
  }
  const settings = validate(layerSchema, { ...rest, agents: commands }, "openSupervisor");

  const host = await openHost({ home, tools: childTools, functions, settings, clock });
  const identity = { env: withoutAgentVariables(process.env), cwd: workingDirectory() };
  const { api, caller } = host.admit(identity);
  async function close(): Promise<void> {
    await host.stop();
    await caller.quiet();
    caller.leave();
    await host.close();
  }
  return broodOn(api, () => host.catalog(identity), close);
}

/** Reaches the home's daemon, starting it if none runs, and again if it dies. Its children outlive this program. */
export async function connect(options: { home?: string } = {}): Promise<Brood> {
  const { home = findHome(process.env) } = validate(connectOptions, options, "connect");
  const where = { home, env: process.env, cwd: workingDirectory() };
  const link = new Link(where);
  await link.ready();
  const catalog = (): Catalog => catalogIn(loadSettings(where), where);
  return broodOn(lastingApi(link), catalog, () => link.close());
}
