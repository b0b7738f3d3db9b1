import { Changes, type ChildRow, definedOnly, isoTime, type Lifecycle } from "../../lifecycle/index.js";
import type { Connection } from "../../store/connection.js";
import { optionsOf } from "../feature.js";
import { type Event, type Happening, isWhole } from "./event.js";

/** With AUTOINCREMENT, a number is never used again, even after a prune of the newest. */
export const EVENTS_TABLE = `
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL, child TEXT, root TEXT, project TEXT, job TEXT, body TEXT NOT NULL
  );
  CREATE INDEX events_by_job ON events (job) WHERE job IS NOT NULL`;

const PAGE_EVENTS = 200;
const PAGE_BYTES = 4 * 2 ** 20;

/** Whom an event is about. */
interface Subject {
  child?: string;
  root?: string;
  project?: string;
  job?: string;
}

export interface EventPage {
  events: Event[];
  /** Where the next page begins. */
  after: number;
  /** Whether later events are stored already. */
  more: boolean;
}

const logs = new WeakMap<Lifecycle, EventLog>();

/** Writes an event about a child, in the transaction of the change that it tells of. */
export function emit(life: Lifecycle, child: string, happening: Happening): void {
  eventLog(life).append(subjectOf(life.child(child)), happening);
}

export function eventLog(life: Lifecycle): EventLog {
  const log = logs.get(life);
  if (!log) throw new Error("The event log is not open yet.");
  return log;
}

/** One ordered log. Each reader asks for its next page, so a slow one holds up nobody. */
export class EventLog {
  /** The number of the newest event that there has been. */
  head: number;
  readonly #changes = new Changes();
  readonly #listeners: ((event: Event, subject: Subject) => void)[] = [];

  constructor(
    private readonly life: Lifecycle,
    private readonly database: Connection,
  ) {
    this.head = database.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'events'")?.seq ?? 0;
    logs.set(life, this);
  }

  append(subject: Subject, happening: Happening): void {
    const { child, root, project, job } = subject;
    const at = this.life.clock.now();
    const seq = ++this.head;
    const event: Event = { seq, at: isoTime(at), ...definedOnly({ child, job }), ...happening };
    const about = [child, root, project, job].map((value) => value ?? null);
    this.database.write("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", seq, at, ...about, JSON.stringify(event));
    for (const listener of this.#listeners) listener(event, subject);
    this.#changes.announce("tree");
  }

  /** The listener shares each event's transaction. It may not wait or throw. */
  listen(listener: (event: Event, subject: Subject) => void): void {
    this.#listeners.push(listener);
  }

  /** Resolves once there has been an event after that one. */
  async newer(seq: number, signal: AbortSignal): Promise<void> {
    await this.#changes.until("tree", () => this.head > seq || undefined, signal);
  }

  /** Those after `after` whose subject has all of these fields, less any that is damaged. */
  read(after: number, only: Subject = {}): EventPage {
    const filters = Object.entries(only).filter(([, value]) => value !== undefined);
    const where = ["seq > ?", ...filters.map(([column]) => `${column} = ?`)].join(" AND ");
    const values = [after, ...filters.map(([, value]) => value)];
    const sql = `SELECT seq, octet_length(body) AS size FROM events WHERE ${where} ORDER BY seq LIMIT ${PAGE_EVENTS}`;
    const sizes = this.database.all<{ seq: number; size: number }>(sql, ...values);
    const last = endOfPage(sizes) ?? this.head;
    const events = this.database.bodies<Event>(`events WHERE ${where} AND seq <= ? ORDER BY seq`, ...values, last);
    return { events: events.filter(isWhole), after: Math.max(last, after), more: last < this.head };
  }

  /** Removes the events of these children, and those of no child from before that time. */
  trim(children: string[], before: number): void {
    const sql = "DELETE FROM events WHERE child IN (SELECT value FROM json_each(?)) OR (child IS NULL AND at <= ?)";
    this.database.write(sql, JSON.stringify(children), before);
  }
}

/** Nothing, if these do not fill a page. */
function endOfPage(events: { seq: number; size: number }[]): number | undefined {
  let bytes = 0;
  for (const { seq, size } of events) {
    bytes += size;
    if (bytes > PAGE_BYTES) return seq;
  }
  return events[PAGE_EVENTS - 1]?.seq;
}

function subjectOf(row: ChildRow): Subject {
  const { project, job } = optionsOf<Subject>(row);
  return { child: row.id, root: row.root, project, job };
}
