import { Option } from "commander";
import { findHome } from "../../config/home.js";
import { someOf } from "../../failures/some-of.js";
import { loadServers } from "../servers/load.js";
import { isOfChild, type Link, withLink } from "./daemon-link.js";
import { tellNote } from "./output.js";

export interface DaemonOption {
  daemon?: boolean;
}

const MOST_NAMED = 5;

export function daemonOption(): Option {
  const help = "supervise in this command, so that all that it starts ends with it";
  return new Option("--no-daemon", help).conflicts("background");
}

/** Runs a command that starts work: on the daemon, or with `--no-daemon` on a supervisor in this process. */
export async function withSupervisor({ daemon }: DaemonOption, work: (link: Link) => Promise<void>): Promise<void> {
  if (daemon !== false) return withLink((link) => warnOfTether(link).then(() => work(link)));

  const { release } = await loadServers().tether(findHome(process.env));
  try {
    await withLink(work, { start: false });
  } finally {
    const ids = (await release()).map(({ id }) => id);
    if (ids.length > 0) tellNote(`Still live, and cancelled with this command: ${someOf(ids, MOST_NAMED)}.`);
  }
}

async function warnOfTether(link: Link): Promise<void> {
  const { tethered, pid } = await link.ready();
  if (!tethered || isOfChild()) return;
  tellNote(`A --no-daemon command (pid ${pid}) supervises this home. When it ends, this work is cancelled.`);
}
