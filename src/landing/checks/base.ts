// Trying the setup and the branch's check on a commit that is in no queue.
import { secretsCleaner } from "../secrets.js";
import { type CheckFailure, judgeWith, runAlone, runOnce } from "./flakes.js";
import { hasPassed, rememberPass } from "./passes.js";
import { checkAt, conditionsOf, type ScratchCommand, type Site } from "./scratch.js";

export interface BaseFailure extends Pick<CheckFailure, "fault" | "output"> {
  setting: "worktree.setup" | "merge.check";
  command: string;
}

/** With neither, all passed at once. The `flake` is one sentence. */
export type BaseTrial = { failure?: BaseFailure; flake?: string };

export interface RepairOptions {
  /** How the base fails. All other tasks come after this one, which has to make it pass. */
  repairs?: string;
}

/** Says how the setup or the check fails on a commit, unless that is only a flake. What has passed is not run again. */
export async function tryBase(
  site: Site,
  commit: string,
  { check, folder }: { check?: string; folder?: string },
): Promise<BaseTrial> {
  const { core, worktree, env, scope } = site;
  const { setup = "" } = conditionsOf(site);
  const command: ScratchCommand = { script: check?.trim() ? check : ":", folder };
  if ((!setup && !check?.trim()) || (await hasPassed(site, commit, command))) return {};

  const { failure, flake } = await judgeWith(checkAt(site, commit, command));
  scope.signal.throwIfAborted();
  if (!failure) return rememberPass(site, commit, command).then(() => ({ flake: flake?.summary }));
  const output = await (await secretsCleaner(core, worktree, env))(failure.output);
  const { fault, ofSetup } = failure;
  return ofSetup
    ? { failure: { setting: "worktree.setup", command: setup, fault: ofSetup, output } }
    : { failure: { setting: "merge.check", command: command.script, fault, output } };
}

/** Whether the check passes on a commit, at its first or its second run. It is for a choice that blames nobody. */
export async function passesAlone(
  site: Site,
  commit: string,
  terms: { check?: string; folder?: string },
): Promise<boolean> {
  const command: ScratchCommand = { script: terms.check ?? "", folder: terms.folder };
  if (!command.script.trim() || (await hasPassed(site, commit, command))) return true;
  const check = checkAt(site, commit, command);
  const failure = (await runOnce(check)) && (await runAlone(check));
  site.scope.signal.throwIfAborted();
  if (!failure) await rememberPass(site, commit, command);
  return !failure;
}
