import { type Clock, Scope } from "../../lifecycle/index.js";

const MOST_WARM = 8;

/** What a run needs of a process. */
export interface LeaseRequest {
  child: string;
  /** Equal only for runs that one process could serve. */
  key: string;
  /** Whether it may run beside other children, and if so, whether beside those that are there. */
  share: false | ((others: readonly SessionFootprint[]) => boolean);
  footprint: SessionFootprint;
}

/** What a process keeps of a session even after it has closed, and which can clash with a later one. */
export interface SessionFootprint {
  cwd: string;
  hasMcpServers: boolean;
}

export interface Lease<Process, Session> {
  process: Promise<Process>;
  /** Whether it was started for this lease. */
  fresh: boolean;
  /** The child's session, if it was kept warm. */
  warm: Session | undefined;
  /** Whether others keep the process running. */
  readonly shared: boolean;
  /** The process takes no more sessions, and ends with the last that it has. */
  retire(): void;
  /** Resolves once the process is gone, if nobody else has it and nothing is kept. Rejects if it could not be ended. */
  release(keep?: Kept<Session>): Promise<void>;
}

type Kept<Session> = { session: Session; ms: number; close(): Promise<void> };

interface Entry<Process> {
  key: string;
  shared: boolean;
  scope: Scope;
  faults: string[];
  process: Promise<Process>;
  /** Leases and warm sessions. */
  users: number;
  footprints: SessionFootprint[];
  retired: boolean;
}

/** Owns every agent process. A run leases one: its own, one that it shares, or the one that it left warm. */
export class Pool<Process, Session> {
  readonly #entries = new Set<Entry<Process>>();
  /** By child, oldest first. */
  readonly #warm = new Map<string, Kept<Session> & { entry: Entry<Process>; disarm(): void }>();
  readonly #evictions = new Set<Promise<unknown>>();

  constructor(
    private readonly clock: Clock,
    private readonly onChange: () => void = () => undefined,
  ) {}

  get size(): number {
    return this.#entries.size;
  }

  /** `start` gets the scope that lasts as long as the process, and a function to call if that dies. */
  lease(request: LeaseRequest, start: (scope: Scope, died: () => void) => Promise<Process>): Lease<Process, Session> {
    const kept = this.#warm.get(request.child);
    const warm = kept?.entry.key === request.key && !kept.entry.retired ? kept : undefined;
    const found = warm?.entry ?? this.#shareable(request);
    const entry = found ?? this.#add(request, start);
    entry.users++;
    this.#evict(request.child, warm !== undefined);
    const { cwd, hasMcpServers } = request.footprint;
    if (!entry.footprints.some((each) => each.cwd === cwd && each.hasMcpServers === hasMcpServers))
      entry.footprints.push(request.footprint);

    return {
      process: entry.process,
      fresh: found === undefined,
      warm: warm?.session,
      get shared() {
        return entry.users > 1;
      },
      retire: () => this.#retire(entry),
      release: async (keep) => {
        if (!keep || entry.retired) return this.#leave(entry);
        const disarm = this.clock.after(keep.ms, () => this.#evict(request.child));
        this.#warm.set(request.child, { ...keep, entry, disarm });
        const [oldest = request.child] = this.#warm.keys();
        if (this.#warm.size > MOST_WARM) this.#evict(oldest);
      },
    };
  }

  /** Ends what this child left warm. */
  forget(child: string): void {
    this.#evict(child);
  }

  /** Ends what is warm. Leased processes end with their runs. */
  close(): Promise<void> {
    return this.forgetAll(() => true);
  }

  /** Resolves when what those children had left warm is gone. */
  async forgetAll(chosen: (child: string) => boolean): Promise<void> {
    for (const child of this.#warm.keys()) if (chosen(child)) this.#evict(child);
    await Promise.all(this.#evictions);
  }

  #shareable({ key, share }: LeaseRequest): Entry<Process> | undefined {
    const alike = [...this.#entries].filter((entry) => entry.shared && !entry.retired && entry.key === key);
    return share ? alike.find((entry) => share(entry.footprints)) : undefined;
  }

  #add({ key, share }: LeaseRequest, start: (scope: Scope, died: () => void) => Promise<Process>): Entry<Process> {
    const faults: string[] = [];
    const scope = new Scope(this.clock, (fault) => faults.push(fault));
    const process = start(scope, () => this.#retire(entry));
    const unused = { users: 0, footprints: [], retired: false };
    const entry: Entry<Process> = { key, shared: Boolean(share), scope, faults, process, ...unused };
    process.catch(() => this.#retire(entry));
    this.#entries.add(entry);
    return entry;
  }

  #retire(entry: Entry<Process>): void {
    entry.retired = true;
    for (const [child, warm] of this.#warm) if (warm.entry === entry) this.#evict(child);
  }

  /** Takes a child's session out of the warm ones, and closes it unless it is being reused. */
  #evict(child: string, reused = false): void {
    const warm = this.#warm.get(child);
    if (!warm) return;
    this.#warm.delete(child);
    warm.disarm();
    const leave = (): Promise<void> => this.#leave(warm.entry);
    const leaving = reused || warm.entry.retired ? leave() : warm.close().then(leave);
    // No run is left to tell of a process that survives.
    const eviction: Promise<unknown> = Promise.allSettled([leaving]).then(() => this.#evictions.delete(eviction));
    this.#evictions.add(eviction);
  }

  async #leave(entry: Entry<Process>): Promise<void> {
    if (--entry.users > 0) return;
    entry.retired = true;
    await entry.scope.release();
    this.#entries.delete(entry);
    this.onChange();
    if (entry.faults.length > 0) throw new Error(entry.faults.join(" "));
  }
}
