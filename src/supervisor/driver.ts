import { findAgent } from "../config/agents.js";
import { functionSession } from "../drivers/function/session.js";
import { fail } from "../failures/describe.js";
import { BroodError, RunFailure } from "../failures/errors.js";
import type { Seat, Session } from "../lifecycle/driver.js";
import { Guest } from "./guest.js";
import { optionsOf } from "./plan.js";
import type { Supervisor } from "./supervisor.js";

/** Opens a child's agent, as it is defined now, with the driver that it needs. */
export async function openAgent(supervisor: Supervisor, seat: Seat): Promise<Session> {
  try {
    return optionsOf(seat.child).inProcess ? openFunction(supervisor, seat) : await openAcp(supervisor, seat);
  } catch (error) {
    throw error instanceof BroodError ? new RunFailure(fail("launch", error.message)) : error;
  }
}

function openFunction(supervisor: Supervisor, seat: Seat): Session {
  const { id, spec } = seat.child;
  const hosted = supervisor.functions.get(spec.agent);
  if (!hosted) {
    const message = `${spec.agent} is a function of the program that started this child, and is not defined here.`;
    throw new RunFailure(fail("launch", message, "Open this home from that program."));
  }
  return functionSession(seat, (given, turn) => {
    const env = supervisor.life.live.get(id)?.env;
    return hosted(given, new Guest(supervisor, { child: id, turn, env, cwd: spec.cwd }).api);
  });
}

async function openAcp({ home, desk, processes, settings }: Supervisor, seat: Seat): Promise<Session> {
  const { id, spec } = seat.child;
  const { policy, patience } = optionsOf(seat.child);
  const agent = findAgent(settings(spec.cwd, seat.env), spec.agent, { env: seat.env, cwd: spec.cwd });
  // Loaded on first use: a program that only runs functions never pays for the ACP SDK.
  const { acpSession } = await import("../drivers/acp/session.js");
  return acpSession(seat, {
    processes,
    agent,
    env: { ...seat.env, ...agent.env, PWD: spec.cwd, BROOD_HOME: home, BROOD_CHILD_ID: id },
    mustAsk: policy.mode !== "approve-all",
    patience,
    ask: (turn, action) => desk.ask(seat, turn, policy, action),
  });
}
