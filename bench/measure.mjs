// Times are in milliseconds and sizes in megabytes. Processes are measured through Linux's /proc.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

/** Runs a command, which must succeed. Its CPU time includes that of the processes that it waited for. */
export async function timed(command, options) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@" </dev/null';
  const args = ["--norc", "-c", script, "bash", ...command];
  const { stdout, stderr } = await promisify(execFile)("bash", args, { maxBuffer: 2 ** 27, ...options });
  const [wall, user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { wall: wall * 1000, cpu: (user + system) * 1000, stdout };
}

/** The median of each contender. They take turns, so that a busy spell of the machine hits all alike. */
export async function medians(rounds, contenders) {
  const samples = Object.entries(contenders).map(([name, sample]) => ({ name, sample, values: [] }));
  for (let round = 0; round < rounds; round++) for (const { sample, values } of samples) values.push(await sample());
  return Object.fromEntries(samples.map(({ name, values }) => [name, median(values)]));
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export async function wallOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** What a running process, with all its threads, spends while `work` goes on. */
export async function cpuDuring(pid, work) {
  const spent = () => sum(readdirSync(`/proc/${pid}/task`).map((task) => numberIn(`${pid}/task/${task}/schedstat`)));
  const before = spent();
  await work();
  return (spent() - before) / 1e6;
}

/** The same with its descendants, running or waited for, to the 10 ms in which Linux counts those. */
export async function cpuWithChildren(pid, work) {
  const ticksOf = (each) => sum(readProc(`${each}/stat`).split(") ").at(-1).split(" ").slice(11, 15).map(Number));
  const spent = () => sum(treeOf(pid).map(ticksOf));
  const before = spent();
  await work();
  return (spent() - before) * 10;
}

/** A page that several processes share is split between them, so that these add up. */
export function proportionalMemory(pids) {
  return sum(pids.map((pid) => numberIn(`${pid}/smaps_rollup`, /^Pss:\s+(\d+)/m))) * 1.024e-3;
}

export function peakResidentMemory(pid) {
  return numberIn(`${pid}/status`, /^VmHWM:\s+(\d+)/m) * 1.024e-3;
}

/** A process and its descendants. */
export function treeOf(pid) {
  const children = readProc(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [];
  return [pid, ...children.flatMap(treeOf)];
}

export function commandOf(pid) {
  return readProc(`${pid}/cmdline`).split("\0");
}

export function sizeOnDisk(folder) {
  const entries = readdirSync(folder, { recursive: true }).map((path) => statSync(join(folder, path)));
  return sum(entries.filter((entry) => entry.isFile()).map(({ size }) => size)) / 1e6;
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function numberIn(path, pattern = /(\d+)/) {
  return Number(pattern.exec(readProc(path))?.[1] ?? 0);
}

/** Empty for a process that has just gone. */
function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return "";
    throw error;
  }
}
