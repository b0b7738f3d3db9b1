import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../lifecycle/driver.js";

/** The folder that holds the database, the socket and config.json, as an absolute path. It may not exist yet. */
export function findHome(env: Environment): string {
  // No shell has expanded a "~" that was set in an MCP host's or a CI job's settings.
  const named = env.BROOD_HOME && expandTilde(env.BROOD_HOME, env);
  return named ? resolve(named) : usualHome(env);
}

/** The home where BROOD_HOME names none. */
export function usualHome(env: Environment): string {
  return resolve(stateFolder(env), "broodkit");
}

/** A path with the user's folder in place of a leading "~", as a shell would have it. */
export function expandTilde(path: string, env: Environment): string {
  return path.replace(/^~(?=\/|$)/, () => userFolder(env));
}

/** Whoever is first to put something into a home makes it with this, so that one in a project is never committed. */
export function makeHome(home: string): void {
  const isNew = mkdirSync(home, { recursive: true, mode: 0o700 }) !== undefined;
  if (isNew) writeFileSync(join(home, ".gitignore"), "*\n", { mode: 0o600 });
}

function stateFolder(env: Environment): string {
  if (env.XDG_STATE_HOME && isAbsolute(env.XDG_STATE_HOME)) return env.XDG_STATE_HOME;
  if (process.platform === "darwin") return join(userFolder(env), "Library", "Application Support");
  if (process.platform === "win32") return env.LOCALAPPDATA || join(userFolder(env), "AppData", "Local");
  return join(userFolder(env), ".local", "state");
}

export function userFolder(env: Environment): string {
  return env.HOME || homedir();
}
