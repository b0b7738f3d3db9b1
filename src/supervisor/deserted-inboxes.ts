// The user inherits the inbox of an outside agent that is gone. Nothing is moved, so no crash can lose or repeat a report.
import { randomUUID } from "node:crypto";
import type { Actor, Address } from "../lifecycle/index.js";
import { bringEnvironment, takeInbox } from "../lifecycle/waiting.js";
import { isRunning } from "../system/process-key.js";

const USER: Address = "caller:user";
const PREFIX: Address = "caller:mcp-";
const READER = /^caller:mcp-(\d+_\d+_[^.]+)\.[\da-f-]{36}$/;

/** Nothing announces the end of a process that is not ours. */
const LOOK_EVERY = 500;

/** The name of a new inbox, which is deserted once the process with this key has ended. */
export function inboxReadBy(processKey: string): string {
  return `mcp-${processKey}.${randomUUID()}`;
}

/** `takeInbox`, which for the user takes from the deserted inboxes too. */
export const takeWithInherited: typeof takeInbox = async (life, by, wait, signal) => {
  if (by.address !== USER) return takeInbox(life, by, wait, signal);
  const deserted = (): Address[] => life.store.openInboxes(PREFIX).filter(isDeserted);
  if (!wait) return takeInbox(life, by, wait, signal, deserted);

  const look = (): void => {
    for (const { child } of life.withoutEnvironment) {
      if (isDeserted(child.reportsTo)) bringEnvironment(life, child.root, by);
    }
    life.changes.announce(USER);
  };
  const looking = setInterval(look, LOOK_EVERY);
  try {
    return await takeInbox(life, by, wait, signal, deserted);
  } finally {
    clearInterval(looking);
  }
};

/** The user as the reader of that inbox, if it is deserted. Anyone else stays who they are. */
export function inheriting(by: Actor, inbox: Address): Actor {
  return by.address === USER && isDeserted(inbox) ? { ...by, address: inbox } : by;
}

function isDeserted(inbox: Address): boolean {
  const reader = READER.exec(inbox)?.[1];
  return reader !== undefined && !isRunning(reader);
}
