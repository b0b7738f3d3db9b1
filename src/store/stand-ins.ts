// A record that cannot be decoded is read as a stand-in, made of what the store knows besides. So no reader fails.
import type { Address, ChildRow, Item, RunRow, Span } from "../lifecycle/index.js";
import { childAt, fail, isLive } from "../lifecycle/index.js";
import type { Connection } from "./connection.js";
import { BODY, type Bytes, decode, SHAPES } from "./decode.js";

export interface ChildColumns {
  id: string;
  root: string;
  reports_to: Address;
  name: string | null;
  live: number;
  body: Bytes;
}

export interface ItemColumns {
  id: string;
  inbox: Address;
  state: Item["state"];
  body: Bytes;
}

/** It keeps its place in its tree. It is no member of a map, and has none of its options. */
export function standInChild(database: Connection, { id, root, reports_to, name, live }: ChildColumns): ChildRow {
  const sql = `SELECT number, ${BODY} FROM runs WHERE child = ? ORDER BY number DESC LIMIT 1`;
  const last = database.get<{ number: number; body: Bytes }>(sql, id);
  const run = decode<RunRow>(last?.body, SHAPES.run);
  const limits = { concurrency: 1, depth: 0, children: 0, turns: 0 };
  return {
    id,
    name: name ?? undefined,
    ancestors: ancestorsOf(database, reports_to),
    root,
    reportsTo: reports_to,
    state: live ? "background" : (run?.outcome?.state ?? "failed"),
    run: last?.number ?? 1,
    turns: 0,
    createdAt: firstActive(database, id, 1) ?? run?.startedAt ?? 0,
    task: "(its record is damaged)",
    spec: { agent: run?.agent ?? "unknown", cwd: "", limits, options: {} },
    damaged: true,
  };
}

/** It has failed, so a live one is reported at recovery like any run that was decided. */
export function standInRun(database: Connection, child: ChildRow, number: number, said: Span | undefined): RunRow {
  const startedAt = firstActive(database, child.id, number) ?? child.createdAt;
  const message = `The record of run ${number} of ${child.id} is damaged in the store, so how it went is unknown.`;
  return {
    child: child.id,
    number,
    agent: child.spec.agent,
    startedAt,
    endedAt: isLive(child.state) && number === child.run ? undefined : startedAt,
    generation: 1,
    inFlight: false,
    outcome: { state: "failed", error: fail("unknown", message, "`brood logs` shows what it did. Send a follow-up.") },
    said,
    warnings: [],
    damaged: true,
  };
}

/** A report's item only points at its run, which its id names too. Of any other, the reader learns that it is lost. */
export function standInItem({ id, inbox: to, state }: ItemColumns): Item {
  const [, child, run] = /^(.+)\.r(\d+)$/.exec(id) ?? [];
  if (child)
    return { id, to, state, content: { type: "report", of: { child, run: Number(run) } }, wakes: ["completed"] };
  const text = "A prompt or message for you was lost, because its record is damaged. Ask for it again.";
  return { id, to, state, content: { type: "message", from: "broodkit", text }, wakes: [] };
}

function ancestorsOf(database: Connection, inbox: Address | undefined): string[] {
  const parent = inbox && childAt(inbox);
  if (!parent) return [];
  const above = database.get<{ reports_to: Address }>("SELECT reports_to FROM children WHERE id = ?", parent);
  return [parent, ...ancestorsOf(database, above?.reports_to)];
}

function firstActive(database: Connection, child: string, run: number): number | undefined {
  const sql = "SELECT at FROM messages WHERE child = ? AND run = ? ORDER BY position LIMIT 1";
  return database.get<{ at: number }>(sql, child, run)?.at;
}
