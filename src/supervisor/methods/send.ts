// The methods that give a child something to do.

import { resolve } from "node:path";
import { readAttachments } from "../../config/attachments.js";
import { readSchemaFile } from "../../config/json-file.js";
import { compileSchema } from "../../features/checks/json-schema.js";
import { planResumption } from "../../features/fallback/resume.js";
import { insist } from "../../features/limits/known-limits.js";
import type { NewRow } from "../../features/map/start.js";
import { leftBehind } from "../../features/worktrees/plan.js";
import { BroodError } from "../../lifecycle/failures/errors.js";
import { type Actor, addressOf } from "../../lifecycle/lifecycle.js";
import { type Prompted, send, spawn, tell } from "../../lifecycle/prompting.js";
import type { Child } from "../../lifecycle/records.js";
import type { Content } from "../../lifecycle/store.js";
import { checkWait } from "../../lifecycle/waiting.js";
import { find, namesakeNotes, requireDescendant, requireOwn } from "../access.js";
import type { Started } from "../api.js";
import type { Call } from "../caller.js";
import { view } from "../child-record.js";
import { plan } from "../plan.js";
import { type Parsed, wantsWorktree } from "../requests.js";
import { steer } from "../steering.js";

export async function spawnChild(call: Call, request: Parsed["spawn"]): Promise<Started> {
  await checkSchema(call.caller.who.cwd, request.schema);
  const left = await uncommittedNotes(call, request);
  const { child, prompt, by, notes } = draft(call, request);
  return started(call, spawn(call.life, child, prompt, by), [...notes, ...left]);
}

/** All that a spawn needs, with nothing stored yet. */
export function draft(call: Call, request: Parsed["spawn"]): NewRow & { by: Actor; notes: string[] } {
  const { life, caller } = call;
  const { cwd, turn } = caller.who;
  if (turn?.result) throw new BroodError("refused", "This turn has ended, so it can start no child.");
  const by = caller.actor(request.inbox);
  const above = request.parent ?? by.child;
  const parent = above === undefined ? undefined : find(life, above, by);
  if (parent && parent.id !== by.child) requireDescendant(parent, by, "give children to");

  const source = request.fork === undefined ? undefined : find(life, request.fork, by);
  const { spec, notes } = plan(call, request, { cwd, env: by.env ?? {}, parent, source });
  notes.push(...namesakeNotes(life, request.name, by));
  const attachments = request.attach && readAttachments(request.attach.map((path) => resolve(cwd, path)));
  const mode = request.background ? "background" : "foreground";
  const child = { name: request.name, parent, task: request.description || request.prompt, mode, spec } as const;
  return { child, prompt: { type: "prompt", text: request.prompt, attachments }, by, notes };
}

export async function sendPrompt(call: Call, request: Parsed["send"]): Promise<Started> {
  const { life, caller } = call;
  const by = caller.actor(request.inbox);
  const { id } = find(life, request.id, by);
  if (!request.background) checkWait(life, id, by);
  const mode = request.background ? "background" : "foreground";
  const resume = planResumption(call, life.child(id), request);
  const { prompt: text, attachments } = request;
  const prompted = await send(life, id, { type: "prompt", text, attachments }, mode, by);
  resume?.(prompted.run);
  insist(prompted.run);
  if (request.now) await steer(life, prompted.run, prompted.item.id);
  return started(call, prompted, []);
}

/** What comes from above is a follow-up. From anyone else it is a message, framed with its sender. */
export async function sendMessage(call: Call, { to, text, now, inbox }: Parsed["message"]): Promise<Child | undefined> {
  const { life, caller } = call;
  const by = caller.actor(inbox);
  const sender = by.child === undefined ? undefined : life.child(by.child);
  if (to === "parent" && !sender) throw new BroodError("usage", "You have no parent. Give a child's id or name.");
  const reference = to === "parent" ? sender?.ancestors[0] : to;
  const target = reference === undefined ? undefined : find(life, reference, by);
  if (target) requireOwn(life, target, by);

  if (target && (!sender || target.ancestors.includes(sender.id))) {
    return (await sendPrompt(call, { id: target.id, prompt: text, background: true, now, inbox })).child;
  }
  if (!sender || target?.id === sender.id) throw new BroodError("usage", "That is yourself. Name another agent.");
  const message: Content = { type: "message", from: sender.id, text };
  if (!target || sender.ancestors.includes(target.id)) {
    if (now) throw new BroodError("refused", "You cannot interrupt an agent above you. Send it without `now`.");
    tell(life, target ? addressOf(target.id) : sender.reportsTo, message, by);
  } else {
    const { run, item } = await send(life, target.id, message, "background", by);
    if (now) await steer(life, run, item.id);
  }
  return target && view(life, life.child(target.id));
}

function started({ life, caller }: Call, { run, item, position, foreground }: Prompted, notes: string[]): Started {
  if (foreground) caller.holdInForeground(run);
  return { child: view(life, life.child(run.child.id)), prompt: item.id, position, foreground, notes };
}

/** Before anything is looked up, so that the rest of a spawn is one step. */
export async function checkSchema(cwd: string, schema: Parsed["spawn"]["schema"]): Promise<void> {
  if (schema !== undefined)
    await compileSchema(typeof schema === "string" ? readSchemaFile(resolve(cwd, schema)) : schema);
}

export async function uncommittedNotes({ caller }: Call, request: Omit<Parsed["spawn"], "prompt">): Promise<string[]> {
  const { cwd, env = {} } = caller.who;
  return wantsWorktree(request) ? leftBehind(resolve(cwd, request.cwd ?? "."), env) : [];
}
