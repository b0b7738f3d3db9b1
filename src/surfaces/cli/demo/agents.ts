import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Child, isLive } from "../../../records.js";
import { type Step, scriptedAgent } from "../../../testing/index.js";
import type { Link } from "../daemon-link.js";
import { CRITIC, SECOND_TRIES, SPARE, TASKS } from "./story.js";

/** Writes the demo's scripted agents into the home's settings. */
export function writeAgents(home: string): void {
  const log = logFile(home);
  const cued = (steps: Step[], at: number): Step[] => [{ until: cueFile(home, at) }, ...steps];
  const firstTries = Object.entries(TASKS).map(([task, steps], at) => ({ when: task, steps: cued(steps, at) }));
  const agents = {
    coder: scriptedAgent({ dialect: "opencode", turns: [...SECOND_TRIES, ...firstTries], log }),
    spare: scriptedAgent({ turns: SPARE, log }),
    critic: scriptedAgent({ turns: CRITIC, log }),
  };
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents }));
}

/** The rows begin from one commit, and each goes on when those above it have ended, so the story is always the same. */
export async function cueAgents(link: Link, home: string, signal: AbortSignal): Promise<void> {
  for (;;) {
    await sleep(100, undefined, { signal });
    const { children } = await link.ask("list", {}, signal);
    const live = children.filter(({ row, state }) => row && isLive(state));
    if (live.length === 0 || !live.every(({ worktree }) => worktree)) continue;
    writeFileSync(cueFile(home, Math.min(...live.map(({ row = 1 }: Child) => row - 1))), "");
  }
}

/** Each agent process logs its own id as it starts. */
export function agentPids(home: string): number[] {
  const log = existsSync(logFile(home)) ? readFileSync(logFile(home), "utf8") : "";
  return [...log.matchAll(/^\{"pid":(\d+)/gm)].map(([, pid]) => Number(pid));
}

function cueFile(home: string, at: number): string {
  return join(home, `cue-${at}`);
}

function logFile(home: string): string {
  return join(home, "agents.log");
}
