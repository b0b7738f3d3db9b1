import { type Core, changeOptions, optionsOf } from "../../features/feature.js";
import { BroodError, type ChildRow } from "../../lifecycle/index.js";
import { digestOf, type JobOptions, type JobRow, joinJob, type Key, keyOf, keysIn } from "../index.js";

export interface RowOptions {
  /** Absent once its map has been started afresh. */
  row?: {
    /** A digest of its prompt, which is its key unless it is given one. */
    key: string;
    /** From 1, in the file as it last was. */
    number: number;
    /** A digest of its values, by which it is known under another prompt. */
    values?: string;
  };
}

interface GivenRow {
  label: string;
  prompt: string;
  key?: string;
  branch?: string;
}

export type KeyedRow<Row = GivenRow> = Row & Required<RowOptions> & { known: Key };

/** A row with no key is known by its prompt. Those that are alike are told apart by their order. */
export function withKeys<Row extends GivenRow>(rows: Row[], parent: ChildRow | undefined): KeyedRow<Row>[] {
  const [prompts, labels] = [ordinalDigests(), ordinalDigests()];
  const numbers = new Map<string, number>();
  return rows.map((given, at) => {
    const row = { key: prompts(given.prompt), number: at + 1, values: labels(given.label) };
    if (given.key === undefined) return { ...given, row, known: { digest: digestOf(row.key, parent?.id) } };
    const other = numbers.get(given.key);
    if (other) {
      const cause = `Rows ${other} and ${row.number} have the same key, ${JSON.stringify(given.key)}.`;
      throw new BroodError("usage", `${cause} Give each row its own. Nothing was started.`);
    }
    numbers.set(given.key, row.number);
    return { ...given, row, known: keyOf(given.key, parent) };
  });
}

/** The children that are a job's rows under that parent, those that have since left its file included. */
export function rowsOf({ life }: Core, job: string, parent: ChildRow | undefined): ChildRow[] {
  return life.store.children({ group: job }).filter((child) => isRow(child, job, parent));
}

export function isRow(child: ChildRow, job: string, parent: ChildRow | undefined): boolean {
  return child.spec.group?.id === job && child.ancestors[0] === parent?.id && !!optionsOf<RowOptions>(child).row;
}

/**
 * Gives rows the children that they had before they had keys: before `--key` was given, or in store format 1. Returns
 * the rows that still have none.
 */
export function adopt(core: Core, job: JobRow, rows: KeyedRow[], parent: ChildRow | undefined): KeyedRow[] {
  const wanted = withoutChild(core, job, rows);
  if (wanted.length === 0) return [];
  const earlier = rowsOf(core, job.id, parent);
  const byPrompt = new Map(wanted.map((row) => [row.row.key, row]));
  const byValues = new Map(wanted.flatMap((row) => (row.key === undefined ? [] : [[row.row.values, row] as const])));
  // Where a row has had several, one that completed comes last, and so stays.
  for (const child of earlier.toSorted((a, b) => Number(a.state === "completed") - Number(b.state === "completed"))) {
    const { row: had, member } = optionsOf<RowOptions & JobOptions>(child);
    const row = member?.key === undefined ? (byPrompt.get(had?.key ?? "") ?? byValues.get(had?.values)) : undefined;
    if (!row) continue;
    const prompt = member?.prompt ?? digestOf(row.prompt);
    changeOptions<JobOptions>(core.life, child.id, { job: job.name, member: { job: job.id, key: row.key, prompt } });
    joinJob(core, job, row.known.digest, child);
  }
  return withoutChild(core, job, wanted);
}

/** For how many of these rows, which have no child, one with their values completed under another prompt. */
export function countRedone(core: Core, jobs: JobRow[], rows: KeyedRow[], parent: ChildRow | undefined): number {
  if (rows.length === 0) return 0;
  const earlier = jobs.flatMap(({ id }) => rowsOf(core, id, parent));
  const done = new Set(
    earlier.flatMap((child) => (child.state === "completed" ? optionsOf<RowOptions>(child).row?.values : [])),
  );
  return rows.filter(({ row }) => done.has(row.values)).length;
}

function withoutChild(core: Core, job: JobRow, rows: KeyedRow[]): KeyedRow[] {
  const taken = keysIn(core, job);
  return rows.filter(({ known }) => !taken.has(known.digest));
}

function ordinalDigests(): (content: string) => string {
  const seen = new Map<string, number>();
  return (content) => {
    const before = seen.get(content) ?? 0;
    seen.set(content, before + 1);
    return digestOf(content, before);
  };
}
