import { resolve } from "node:path";
import type { MayRead } from "../../config/regular-file.js";
import { projectFileOf } from "../../config/settings-file.js";
import { resolveFrom } from "../../config/working-directory.js";
import { BroodError, type ChildRow } from "../../lifecycle/index.js";
import { isInside, realPath } from "../../system/paths.js";
import { worktreeAround } from "../../worktrees/index.js";
import { type Call, type Core, optionsOf, type SpawnRequest } from "../feature.js";
import { boundsIn, boundsOf, directoryOf, mayWrite } from "./bounds.js";

const words = ([text = ""]: TemplateStringsArray): Set<string> => new Set(text.split(/\s+/));

// A method or an option that is not named here is closed. Name one only if it cannot make the supervisor read, write
// or run anything beyond the caller's bounds.
const OPEN_METHODS = words`spawn map send message cancel promote wait inbox acknowledge show list read readBack activity
  timeline events agents requests action askUser tasks createTask claimTask updateTask job jobStatus jobTasks taskStatus cancelJob retry
  diff merge mergeProgress setAside endTask search`;
const OPEN_OPTIONS = words`prompt name description inbox typed metadata agent model effort cwd parent background timeout
  stallTimeout onLimit fallback maxCost maxTokens attach schema check checkArgs review rounds fork share delegate
  coordinator team job key after permissions readOnly allow permissionTimeout sandbox worktree base merge mergeCheck
  into verify fromTool`;
const OPEN_FOLLOW_UP_OPTIONS = words`id prompt attachments background now inbox agent afterReset key`;

/** A sandbox has its own of these, so what the supervisor finds there is not what the child sees. */
const PRIVATE_FOLDERS = ["/proc", "/dev", "/run", "/tmp", "/var/tmp"];

/** Holds what a sandboxed child asks of the supervisor, by its tools or by its socket, to the child's own bounds. */
export function guardCall(call: Call & Core, name: string, request: Record<string, unknown>): void {
  const self = sandboxedCaller(call);
  if (!self) return;
  if (!OPEN_METHODS.has(name)) throw refusal(`use \`${name}\`. Ask the person for it`);
  // A spawn judges the directory itself. Any other call only looks things up from there.
  if (name !== "spawn" && name !== "map" && !mayWrite(call, self, realPath(resolve(call.cwd))))
    call.cwd = self.spec.cwd;
  if (name === "agents") requireOwnSettings(call, self, call.cwd);
  if (name === "send") requireOpen(request, OPEN_FOLLOW_UP_OPTIONS);
  if (name === "send") requireSandboxed(call, self, request.id as string);
  if (name === "message" && request.to !== "parent") requireSandboxed(call, self, request.to as string);
  if (name === "merge") request.into = ownBranch(call, self, request.into as string | undefined);
}

/** Does the same for a new child, before anything is looked up for it. */
export function guardSpawn(call: Call & Core, request: SpawnRequest & { merge?: boolean; into?: string }): void {
  const self = sandboxedCaller(call);
  if (!self) return;
  if (request.onWorker) throw refusal("start a child on a worker. Run it on this machine");
  requireOpen(request, OPEN_OPTIONS);
  if (request.merge) request.into = ownBranch(call, self, request.into);

  // From here on it is known by its real path, which stays within the bounds whatever becomes of a link.
  const cwd = realPath(resolveFrom(call.cwd, request.cwd));
  if (!mayWrite(call, self, cwd))
    throw refusal(`start a child in ${cwd}, which it cannot write. Stay in ${directoryOf(call, self)}`);
  if (request.cwd === undefined) call.cwd = cwd;
  else request.cwd = cwd;
  requireOwnSettings(call, self, cwd);
}

function requireOpen(request: object, open: Set<string>): void {
  const [closed] = Object.entries(request).find(([key, value]) => value !== undefined && !open.has(key)) ?? [];
  if (closed) throw refusal(`give the option ${closed}. Leave it out`);
}

/** A fault in the settings is told with words from the file. */
function requireOwnSettings(call: Call & Core, self: ChildRow, cwd: string): void {
  const file = projectFileOf(call.home, call.originalDirectory(cwd));
  if (file && mayWrite(call, self, file) && !call.mayRead?.(realPath(file)))
    throw refusal(`have ${file} read: it is hidden`);
}

/** What it sends is a prompt to an agent that may have no bounds. One above it chose to hear from it. */
function requireSandboxed(call: Call, self: ChildRow, reference: string): void {
  const target = call.find(reference);
  if (boundsOf(target) || self.ancestors.includes(target.id)) return;
  throw refusal(`write to ${target.id}, which is not sandboxed. Tell your parent`);
}

/** The one branch that it may land work on. That is then named outright, since the child can point its HEAD at any. */
function ownBranch(core: Core, self: ChildRow, into: string | undefined): string {
  const own = worktreeAround(core, directoryOf(core, self));
  if (!own)
    throw refusal("merge unless it works in a worktree. Name the children in your report, for the person to merge");
  if (into !== undefined && into !== own.branch) throw refusal(`merge into ${into}, only into its own ${own.branch}`);
  return own.branch;
}

/** Which files may be read at that child's word, if not all. */
export function mayReadFor(core: Core, id: string | undefined): MayRead | undefined {
  const child = id === undefined ? undefined : core.life.store.child(id);
  if (!child || !boundsOf(child)) return undefined;
  const { project = child.spec.cwd } = optionsOf<{ project?: string }>(child);
  return (path) => {
    const [directory, realHome] = [directoryOf(core, child), realPath(core.home)];
    if (boundsIn(core, child, directory)?.hide.some((hidden) => isInside(path, hidden))) return false;
    if (isInside(path, realHome)) return isInside(directory, realHome) && isInside(path, directory);
    const isPrivate = PRIVATE_FOLDERS.some((folder) => isInside(path, folder));
    return !isPrivate || mayWrite(core, child, path) || isInside(path, realPath(project));
  };
}

function sandboxedCaller({ life, caller }: Call & Core): ChildRow | undefined {
  const { child: id } = caller.who;
  const child = id === undefined ? undefined : life.store.child(id);
  return child && boundsOf(child) && child;
}

function refusal(act: string): BroodError {
  return new BroodError("refused", `A sandboxed child cannot ${act}.`);
}
