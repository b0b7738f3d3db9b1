import type { Environment } from "../lifecycle/driver.js";
import { MARKER } from "./marker.js";

/** What an agent, or its supervisor, puts into the environment of the commands that it runs. */
const OF_AN_AGENT = new Set([
  MARKER,
  "BROOD_CHILD_ID",
  "BROOD_INBOX",
  "CLAUDECODE",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_MESSAGING_SOCKET",
  "CLAUDE_CODE_MESSAGING_TOKEN",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_PID",
  "CLAUDE_PROJECT_DIR",
  "OPENCODE",
  "OPENCODE_CLIENT",
  "OPENCODE_PID",
  "OPENCODE_SERVER_PASSWORD",
  "OPENCODE_SERVER_USERNAME",
]);

/** A caller's environment, less the markers and secrets of any agent above it. */
export function withoutAgentVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !OF_AN_AGENT.has(name)));
}

/** Lays variables over an environment. One that is undefined changes nothing, since JSON would not carry it. */
export function withVariables(env: Environment, variables: Environment): Environment {
  const given = Object.entries(variables).filter(([, value]) => value !== undefined);
  return withoutAgentVariables({ ...env, ...Object.fromEntries(given) });
}

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

/**
 * An agent reaches our tools, and often a server of its own, over loopback, where a proxy cannot follow. Programs
 * differ in which spelling of the list they read, so both are set.
 */
export function withDirectLoopback(env: Environment): Environment {
  if (!Object.entries(env).some(([name, value]) => value && /^(?:https?|all)_proxy$/i.test(name))) return env;
  const { NO_PROXY: upper, no_proxy: lower } = env;
  return { ...env, NO_PROXY: plusLoopback(upper || lower), no_proxy: plusLoopback(lower || upper) };
}

function plusLoopback(list = ""): string {
  // To many programs, a star means every host only when it stands alone.
  if (list.trim() === "*") return "*";
  return [...new Set([...list.split(/[\s,]+/).filter(Boolean), ...LOOPBACK])].join(",");
}
