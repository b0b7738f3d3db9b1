import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../lifecycle/driver.js";

/** The folder that holds the database, the socket and config.json, as an absolute path. It may not exist yet. */
export function findHome(env: Environment): string {
  // No shell has expanded a "~" that was set in an MCP host's or a CI job's settings.
  const named = env.BROOD_HOME?.replace(/^~(?=\/|$)/, () => userFolder(env));
  return resolve(named || join(stateFolder(env), "broodkit"));
}

function stateFolder(env: Environment): string {
  if (env.XDG_STATE_HOME && isAbsolute(env.XDG_STATE_HOME)) return env.XDG_STATE_HOME;
  if (process.platform === "darwin") return join(userFolder(env), "Library", "Application Support");
  if (process.platform === "win32") return env.LOCALAPPDATA || join(userFolder(env), "AppData", "Local");
  return join(userFolder(env), ".local", "state");
}

function userFolder(env: Environment): string {
  return env.HOME || homedir();
}
