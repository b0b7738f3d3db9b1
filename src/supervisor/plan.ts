import { statSync } from "node:fs";
import { findAgent } from "../config/agents.js";
import type { Settings } from "../config/settings.js";
import { BroodError } from "../failures/errors.js";
import type { Environment } from "../lifecycle/driver.js";
import type { ChildRow, Spec } from "../lifecycle/store.js";
import { type Policy, stricter } from "../permissions/policy.js";
import type { Parsed } from "./requests.js";

/** What is kept with a child beyond what the lifecycle reads. */
export interface Options {
  /** It is a function of the program that owns the home, and needs no process. */
  inProcess: boolean;
  policy: Policy;
  patience: number;
}

export function optionsOf(child: ChildRow): Options {
  return child.spec.options as Options;
}

export interface Surroundings {
  cwd: string;
  env: Environment;
  settings: Settings;
  parent: ChildRow | undefined;
  /** The names of the function agents. */
  functions: string[];
}

/** Works out what a new child is from the request, the settings and its parent, or refuses before anything starts. */
export function plan(request: Parsed["spawn"], around: Surroundings): { spec: Spec; notes: string[] } {
  const { cwd, settings, parent } = around;
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new BroodError("usage", `cwd: ${cwd} is not a directory.`);
  }
  const notes = [...settings.notes];
  const { agent, model, inProcess } = chooseAgent(request.agent, around, notes);
  const options: Options = {
    inProcess,
    policy: policyFor(request, settings, parent && optionsOf(parent).policy, notes),
    patience: settings.patience,
  };
  const limits = parent?.spec.limits ?? settings.limits;
  return { spec: { agent, model: request.model ?? model, cwd, timeout: request.timeout, limits, options }, notes };
}

function chooseAgent(
  asked: string | undefined,
  { settings, functions, env, cwd }: Surroundings,
  notes: string[],
): { agent: string; model?: string; inProcess: boolean } {
  const name = asked ?? settings.defaultAgent;
  if (name !== undefined && functions.includes(name)) return { agent: name, inProcess: true };
  try {
    const { name: agent, model, fetched } = findAgent(settings, name, { env, cwd });
    if (fetched) notes.push(`${agent} is not installed, so it is run through npx as ${fetched}.`);
    return { agent, model, inProcess: false };
  } catch (error) {
    if (!(error instanceof BroodError) || functions.length === 0) throw error;
    throw new BroodError(error.code, `${error.message} This program also has ${functions.join(", ")}.`);
  }
}

/** A child never has more permission than its parent. */
function policyFor(request: Parsed["spawn"], settings: Settings, above: Policy | undefined, notes: string[]): Policy {
  const asked = request.permissions ?? above?.mode ?? settings.permissions;
  const mode = stricter(asked, above?.mode ?? asked);
  if (mode !== asked) notes.push(`Its parent has ${mode}, so it gets that and not ${asked}.`);
  return { mode, timeout: request.permissionTimeout ?? above?.timeout ?? settings.permissionTimeout };
}
