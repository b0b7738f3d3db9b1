import type { Action } from "../../agents/tool-call.js";
import { BroodError, type ChildRow, printable, type Run, record, runFailure } from "../../lifecycle/index.js";
import { type Call, type Core, changeOptions, type Draft, optionsOf, runnerOf } from "../feature.js";
import { grantsOf } from "./always-grants.js";
import { type Asker, askPermission } from "./ask.js";
import { judge, type Policy, policyOf } from "./policy.js";
import { surroundingsOf } from "./reads.js";
import { allows } from "./rules.js";

interface Kept {
  /** Commands that an agent gave for this child, which does not start until a person has approved them. */
  unapproved?: Action[];
  checkArgs?: string[];
}

/**
 * Holds a command that an agent gives for a new child to that agent's own policy. An outside agent has none, so the
 * child's stands in. It is the child that waits for the person, since a call of a tool cannot last that long.
 */
export function planCommand(core: Core, draft: Draft, command: string | undefined): void {
  const { call, request, spec, cwd, keep } = draft;
  const author =
    agentBehind(core, call, request.fromTool) ?? (request.fromTool ? { spec, root: undefined } : undefined);
  if (!author || !command?.trim()) return;
  const policy = policyOf(author);
  const action = running(command, cwd === author.spec.cwd ? undefined : cwd);
  const ruling = judge(policy, action, surroundingsOf(core, cwd, draft.env));
  if (typeof ruling === "object") throw refusal(command, ruling.denied);
  if (ruling === "allow" || (author.root && allows(grantsOf(core, author.root), action, cwd))) return;
  if (policy.timeout === 0) throw refusal(command, "nobody is there to ask");
  keep<Kept>({ unapproved: [...(optionsOf<Kept>({ spec }).unapproved ?? []), action] });
}

/** Asks the person about what `planCommand` left to them. The child's own rules have no say in that. */
export function approveCommands(core: Core, run: Run): Promise<void> | undefined {
  const child = core.life.child(run.child.id);
  return hasUnapprovedCommands(child) ? askAboutEach(core, run, child) : undefined;
}

export function hasUnapprovedCommands(child: Pick<ChildRow, "spec">): boolean {
  return Boolean(optionsOf<Kept>(child).unapproved?.length);
}

async function askAboutEach(core: Core, run: Run, child: ChildRow): Promise<void> {
  const { unapproved = [], checkArgs } = optionsOf<Kept>(child);
  const policy: Policy = { mode: "approve-reads", allow: [], readOnly: false, timeout: policyOf(child).timeout };
  const detail = checkArgs?.length ? `with the arguments ${JSON.stringify(checkArgs)}` : undefined;
  for (const [at, action] of unapproved.entries()) {
    const verdict = await askPermission(core, askerOf(core, run), undefined, policy, { ...action, detail });
    run.scope.signal.throwIfAborted();
    if (verdict !== "allowed") {
      const message = printable(`The check \`${action.subject}\` was not approved, so the child did not start.`);
      throw runFailure("launch", message, "Start a child without that check.");
    }
    changeOptions<Kept>(core.life, child.id, { unapproved: unapproved.slice(at + 1) });
  }
}

/** For a command that is run at once: resolves if the caller may run it itself, for which a person may be asked. */
export async function requireCommand(call: Call & Core, command: string): Promise<void> {
  const author = agentBehind(call, call);
  if (!author || !command.trim()) return;
  const [policy, action] = [policyOf(author), running(command)];
  if (judge(policy, action, surroundingsOf(call, author.spec.cwd, call.env ?? {})) === "allow") return;
  const run = call.life.live.get(author.id);
  const verdict = run && (await askPermission(call, askerOf(call, run), run.turn, policy, action));
  call.signal.throwIfAborted();
  if (verdict !== "allowed") throw refusal(command, "it was not approved");
}

/** The child that calls, unless that is a function's own code: the user's program needs no permission. */
function agentBehind({ life }: Core, call: Call, fromTool = false): ChildRow | undefined {
  const { child: id } = call.actor();
  const child = id === undefined ? undefined : life.child(id);
  return child && (fromTool || runnerOf(child) !== null) ? child : undefined;
}

function running(command: string, cwd?: string): Action {
  return { kind: "execute", subject: command, paths: [], call: { rawInput: { command, cwd } } };
}

function askerOf({ life }: Core, run: Run): Asker {
  const child = life.child(run.child.id);
  return { child, record: (entry) => record(life, run, entry), warn: (warning) => run.warn(warning) };
}

function refusal(command: string, why: string): BroodError {
  const message = `A check needs your own permission to run \`${command}\`, which is denied (${why}). Leave it out.`;
  return new BroodError("refused", printable(message));
}
