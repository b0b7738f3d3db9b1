import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HomeInUse, lockHome } from "../../config/home-lock.js";
import { makeHomePrivate } from "../../config/home-permissions.js";
import { BroodError, messageOf } from "../../failures/errors.js";
import { daemonFolder } from "./address.js";
import { findDaemon } from "./control.js";
import type { Daemon, Surfaces } from "./daemon.js";
import { PATIENCE_MS, unreachable } from "./dial.js";
import { HomeLost } from "./home-watch.js";
import type { Verdict } from "./launch.js";
import { toWire } from "./wire.js";

/** Becomes the home's daemon unless there is one, prints its verdict on that, and serves until it is idle or stopped. */
export async function runDaemon(home: string, loadSurfaces: () => Promise<Surfaces>): Promise<void> {
  // Nobody reads these after the verdict, and a stray warning must not end the daemon.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  let daemon: Daemon | undefined;
  try {
    makeHomePrivate(home);
    if (await winElection(home)) daemon = await start(home, await loadSurfaces());
    await announce({});
  } catch (error) {
    const known = error instanceof BroodError;
    await announce({ error: toWire(known ? error : `The daemon could not start in ${home}: ${messageOf(error)}`) });
  }
  await daemon?.serve().catch((error: unknown) => {
    // That is no crash, and its log would land in a home that is no longer this daemon's.
    if (!(error instanceof HomeLost)) throw error;
  });
}

/**
 * Takes the daemons' own lock and keeps it until the process exits, or gives way to a daemon that answers. With two
 * locks, a rival that is starting or exiting is waited for, while a program that owns the home is reported at once.
 */
async function winElection(home: string): Promise<boolean> {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    try {
      process.once("exit", lockHome(daemonFolder(home)));
      return true;
    } catch (error) {
      if (!(error instanceof HomeInUse)) throw error;
    }
    if (await findDaemon(home)) return false;
    await sleep(25 + Math.random() * 50);
  }
  throw unreachable(home, "another daemon holds its lock and does not answer");
}

async function start(home: string, surfaces: Surfaces): Promise<Daemon> {
  // Loaded only by the winner: the losers of twenty at once should cost little.
  const [{ openHost }, { Daemon }] = await Promise.all([import("../host.js"), import("./daemon.js")]);
  const started = await Daemon.open(home, await openHost({ home, tools: surfaces.tools, isRestarted: true }), surfaces);
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => started.stop());
  process.on("uncaughtExceptionMonitor", (error) => recordCrash(home, error));
  // The failure of one call, which nobody waits for any more, is no reason to end every other run.
  process.on("unhandledRejection", (error) => recordCrash(home, error));
  return started;
}

function announce(verdict: Verdict): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write(`\nverdict ${JSON.stringify(verdict)}\n`, resolve));
}

/** The stack only: an error's other fields can hold a command's environment. */
function recordCrash(home: string, error: unknown): void {
  const stack = error instanceof Error ? error.stack : messageOf(error);
  writeFileSync(join(daemonFolder(home), "last-crash.log"), `${new Date().toISOString()} ${stack}\n`, { mode: 0o600 });
}
