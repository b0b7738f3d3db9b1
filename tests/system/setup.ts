import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { expect, onTestFinished } from "vitest";
import { readLines } from "../../src/system/lines.js";

export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "brood-process-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function ledgerFiles(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("/"));
}

/** A list that grows as the stream is read. */
export function linesOf(stream: Readable): string[] {
  const lines: string[] = [];
  readLines(stream, { maxBytes: 1 << 20, onLine: (line) => lines.push(line), onOverflow: () => expect.fail() });
  return lines;
}

/** Waits for a first line, and reads it as pids. */
export async function pidsFrom(lines: string[]): Promise<number[]> {
  await expect.poll(() => lines.length).toBeGreaterThan(0);
  return lines[0].split(" ").map(Number);
}

/** A process of the test's own, outside any tree, ended with the test. */
export function spawnOwn(command: string[], options: Pick<SpawnOptions, "env"> = {}) {
  const child = spawn(command[0], command.slice(1), { detached: true, ...options });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return { child, exited, pid: Number(child.pid) };
}
