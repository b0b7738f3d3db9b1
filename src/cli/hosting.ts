import { Option } from "commander";
import { findHome } from "../config/home.js";
import type { Child } from "../lifecycle/records.js";
import { loadServers } from "../servers/load.js";
import { type Link, withLink } from "./link.js";
import { stderr, tell } from "./output.js";

export interface DaemonOption {
  daemon?: boolean;
}

const mostNamed = 5;

export function daemonOption(): Option {
  const help = "supervise in this command, so that all that it starts ends with it";
  return new Option("--no-daemon", help).conflicts("background");
}

/** Runs a command that starts work: on the daemon, or with `--no-daemon` on a supervisor in this process. */
export async function withSupervisor({ daemon }: DaemonOption, work: (link: Link) => Promise<void>): Promise<void> {
  if (daemon !== false) return withLink((link: Link) => warnOfTether(link).then(() => work(link)));

  const { tether } = await loadServers().tether();
  const { release } = await tether(findHome(process.env));
  try {
    await withLink(work, { start: false });
  } finally {
    sayCutShort(await release());
  }
}

async function warnOfTether(link: Link): Promise<void> {
  const { tethered, pid } = await link.ready();
  if (!tethered || process.env.BROOD_CHILD_ID) return;
  note(`A --no-daemon command (pid ${pid}) supervises this home. When it ends, this work is cancelled.`);
}

function sayCutShort(children: Child[]): void {
  if (children.length === 0) return;
  const ids = children.slice(0, mostNamed).map(({ id }: Child) => id);
  const more = children.length > mostNamed ? ` and ${children.length - mostNamed} more` : "";
  note(`Still live, and cancelled with this command: ${ids.join(", ")}${more}.`);
}

function note(text: string): void {
  tell(`${stderr.colors.yellow("note:")} ${text}`);
}
