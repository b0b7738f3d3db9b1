import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BroodError, messageOf, printable } from "../failures/index.js";
import { readHomeFile, readProjectFile, type SettingsFile } from "./settings-file.js";
import { DEFAULT_PERMISSIONS, type Layer } from "./settings-schema.js";
import { isLooser } from "./values.js";

/** Trusts the nearest project's file until one of its guarded keys changes. `grants` says what that lets it set. */
export function trustProject(home: string, cwd: string): { file: string; grants: string[] } {
  const project = readProjectFile(home, cwd);
  if (!project) throw new BroodError("usage", `Nothing to trust: there is no .brood/config.json in or above ${cwd}.`);
  const grants = grantsOf(project.layer, readHomeFile(home).layer);
  const path = recordPath(home, project);
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, recordOf(project), { mode: 0o600 });
  } catch (error) {
    throw new BroodError("unavailable", `Cannot record the trust in ${home}: ${messageOf(error)}`);
  }
  return { file: project.path, grants: grants.map(({ key, shown }) => printable(`${key}: ${JSON.stringify(shown)}`)) };
}

/** Throws unless the project's file is trusted as it stands, or asks for nothing beyond the user's own settings. */
export function requireTrust(home: string, project: SettingsFile, own: Layer): void {
  const keys = grantsOf(project.layer, own).map(({ key }) => key);
  if (keys.length === 0) return;
  const path = recordPath(home, project);
  const known = existsSync(path);
  if (known && readFileSync(path, "utf8") === recordOf(project)) return;
  const state = known ? "has changed since it was trusted" : "is not trusted";
  const advice = "Read it, then run `brood trust` in that project.";
  throw new BroodError("usage", printable(`${project.path} ${state}, and sets ${keys.join(", ")}. ${advice}`));
}

interface Grant {
  key: string;
  /** Its value; of an environment, only the names. */
  shown: unknown;
}

function grantsOf(project: Layer, own: Layer): Grant[] {
  const { permissions, allow = [] } = project;
  const looser = permissions && isLooser(permissions, own.permissions ?? DEFAULT_PERMISSIONS);
  const grants = [
    ...Object.entries(project.agents ?? {}).flatMap(([name, agent]) => [
      { key: `agents.${name}.command`, shown: agent.command },
      { key: `agents.${name}.dialect`, shown: agent.dialect },
      { key: `agents.${name}.env`, shown: Object.keys(agent.env ?? {}) },
    ]),
    { key: "worktree.setup", shown: project.worktree?.setup },
    { key: "merge.check", shown: project.merge?.check },
    { key: "guard.allow", shown: project.guard?.allow?.filter((pattern) => !own.guard?.allow?.includes(pattern)) },
    ...guardedWork(project).map(([name, value]) => ({
      key: `work.${name}`,
      shown: name === "env" ? Object.keys(Object(value)) : value,
    })),
    { key: "notify", shown: project.notify },
    { key: "forge", shown: project.forge },
    { key: "sandbox.enabled", shown: own.sandbox?.enabled && project.sandbox?.enabled === false ? false : undefined },
    { key: "sandbox.write", shown: project.sandbox?.write?.filter((path) => !own.sandbox?.write?.includes(path)) },
    { key: "sandbox.env", shown: project.sandbox?.env?.filter((name) => !own.sandbox?.env?.includes(name)) },
    { key: "permissions", shown: looser ? permissions : undefined },
    { key: "allow", shown: allow.filter((rule) => !own.allow?.includes(rule)) },
  ];
  return grants.filter(({ shown }) => (Array.isArray(shown) ? shown.length > 0 : shown !== undefined));
}

/** The defaults of `work` that could run a command, loosen a bound or choose what is written. */
function guardedWork({ work = {} }: Layer): [string, unknown][] {
  const harmless =
    "agent model effort review rounds fallback onLimit maxCost maxTokens timeout stallTimeout concurrency".split(" ");
  return Object.entries(work).filter(([name]) => !harmless.includes(name));
}

/** A file for each project, so that trusting two at once loses neither. */
function recordPath(home: string, project: SettingsFile): string {
  return join(home, "trusted", `${hash(project.path)}.json`);
}

function recordOf({ path, layer }: SettingsFile): string {
  const { notify, merge, guard, sandbox } = layer;
  const agents = Object.entries(layer.agents ?? {})
    .filter(([, { command, dialect, env }]) => command || dialect || env)
    .map(([name, { command, dialect, env }]) => [name, command, dialect, env]);
  // A key that came after the first release counts only where it is set, so that earlier records still match.
  const added = { notify, check: merge?.check, sandbox: sandbox?.enabled, write: sandbox?.write, env: sandbox?.env };
  const later = Object.entries({
    ...added,
    guard: guard?.allow,
    forge: layer.forge,
    work: guardedWork(layer)[0] && guardedWork(layer),
  }).filter(([, value]) => value !== undefined);
  const guarded = JSON.stringify([agents, layer.worktree?.setup, layer.permissions, layer.allow, ...later]);
  return `${JSON.stringify({ file: path, hash: hash(guarded) })}\n`;
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
