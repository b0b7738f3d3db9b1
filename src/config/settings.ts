import { dirname } from "node:path";
import type { Environment } from "../lifecycle/driver.js";
import { isCi } from "./ci.js";
import { readHomeFile, readProjectFile } from "./settings-file.js";
import { type AgentSettings, DEFAULT_PERMISSIONS, type Layer, type SettingsInput } from "./settings-schema.js";
import { requireTrust } from "./trust.js";
import type { PermissionMode } from "./values.js";

export type { AgentSettings, SettingsInput };

/** Durations are in milliseconds. */
export interface Settings {
  defaultAgent?: string;
  /** Has no prototype, so any name may be looked up. */
  agents: Record<string, AgentSettings>;
  permissions: PermissionMode;
  allow: string[];
  permissionTimeout: number;
  onLimit: "fail" | "wait";
  fallback: string[];
  share: boolean;
  remoteQueue?: string;
  patience: number;
  stallTimeout: number;
  /** Absent unless the user has set it. */
  promoteAfter?: number;
  worktree: { setup?: string };
  /** A shell command, run for what needs a person. */
  notify?: string;
  /** `checkFolder` is set if the check is a project's own, and is the folder that has its .brood. */
  merge: { check?: string; checkFolder?: string };
  /** A pattern holds from the top of the checkout, and from the `folder` that has the project's .brood. */
  guard: { tests: string[]; protect: string[]; allow: string[]; maxFileSize: number; folder?: string };
  /** Where pull requests go. `isOfProject` unless it is the user's setting for all their projects. */
  forge?: Layer["forge"] & { isOfProject?: boolean };
  /** Defaults for the options of `work`, as they were written. */
  work: Record<string, unknown>;
  /** The paths are as they were written. */
  sandbox: { enabled: boolean; write: string[]; hide: string[]; env: string[] };
  limits: { concurrency: number; depth: number; children: number; turns: number };
  /** Warnings for the user about the files that were read. */
  notes: string[];
}

/** The defaults, under the home's file, under the nearest project's, under `overrides`. Reads the files anew. */
export function loadSettings(options: { home: string; cwd: string; env: Environment; overrides?: Layer }): Settings {
  const { home, cwd, env, overrides } = options;
  const own = readHomeFile(home);
  const project = readProjectFile(home, cwd);
  if (project) requireTrust(home, project, own.layer);
  const layers = [own.layer, project?.layer, overrides].filter((layer) => layer !== undefined);
  const settings = layers.reduce(overlay, { ...defaults(env), notes: [...own.notes, ...(project?.notes ?? [])] });
  if (settings.forge && (project?.layer.forge ?? overrides?.forge))
    settings.forge = { ...settings.forge, isOfProject: true };
  if (!project) return settings;
  const folder = dirname(dirname(project.path));
  settings.guard.folder = folder;
  if (project.layer.merge?.check && !overrides?.merge?.check) settings.merge.checkFolder = folder;
  return settings;
}

function defaults(env: Environment): Omit<Settings, "notes"> {
  return {
    agents: Object.create(null),
    permissions: DEFAULT_PERMISSIONS,
    allow: [],
    permissionTimeout: isCi(env) ? 0 : 300_000,
    onLimit: "fail",
    fallback: [],
    share: false,
    patience: 90_000,
    stallTimeout: 900_000,
    worktree: {},
    merge: {},
    work: {},
    guard: { tests: [], protect: [], allow: [], maxFileSize: 5 * 2 ** 20 },
    sandbox: { enabled: false, write: [], hide: [], env: [] },
    limits: { concurrency: 8, depth: 3, children: 200, turns: 500 },
  };
}

/** Objects merge key by key. Anything else, a list too, is replaced, but the guard's lists and what a sandbox hides only grow. */
function overlay(below: Settings, layer: Layer): Settings {
  const { $schema: _, agents: named = {}, worktree, merge: merging, guard, work, sandbox, limits, ...plain } = layer;
  const agents: Settings["agents"] = Object.assign(Object.create(null), below.agents);
  for (const [name, agent] of Object.entries(named)) {
    const env = agent.env && { ...agents[name]?.env, ...agent.env };
    agents[name] = merge(agents[name] ?? {}, { ...agent, env });
  }
  const joined = (list: "tests" | "protect" | "allow"): string[] => [...below.guard[list], ...(guard?.[list] ?? [])];
  return merge(below, {
    ...plain,
    agents,
    worktree: merge(below.worktree, worktree),
    merge: merge(below.merge, merging),
    work: merge(below.work, work),
    guard: merge(below.guard, { ...guard, tests: joined("tests"), protect: joined("protect"), allow: joined("allow") }),
    sandbox: merge(below.sandbox, { ...sandbox, hide: [...below.sandbox.hide, ...(sandbox?.hide ?? [])] }),
    limits: merge(below.limits, limits),
  });
}

/** Unlike a spread, a key that a program left undefined changes nothing. */
function merge<T extends object>(below: T, above: Partial<T> = {}): T {
  return { ...below, ...Object.fromEntries(Object.entries(above).filter(([, value]) => value !== undefined)) };
}
