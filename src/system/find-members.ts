import { MARKER } from "./marker.js";
import { procTable } from "./proc-table.js";
import { psTable } from "./ps-table.js";
import type { Identity, ProcessRow, ProcessTable } from "./table.js";

export const systemTable: ProcessTable = process.platform === "linux" ? procTable : psTable;

let thisProcess: Identity | undefined;

/** When this process started. Nothing that it starts is older. */
export function ownStart(): number {
  thisProcess ??= systemTable.read([process.pid])[0];
  return thisProcess?.started ?? 0;
}

/** What proves a process to be one tree's. No member started before `since`. The root is unknown until it is spawned. */
export type Proof = { marker: string; since: number; root?: Identity };

/** A process and those below it. */
export type Branch = {
  /** Their command lines, each parent's before its children's. */
  commands: string[];
  parent: "root" | "member" | "gone";
  /** Whether the first one's input and output are both pipes. */
  piped: boolean;
};

/**
 * The processes of one tree. A process is a member only by proof: it is the root, carries the marker, is a member's
 * child, or is in a session that a member leads. Members are remembered, since the last two proofs die with a process.
 */
export class Members {
  private readonly startOf = new Map<number, number>();

  constructor(
    private readonly proof: Proof,
    private readonly table: ProcessTable = systemTable,
  ) {
    if (proof.root) this.startOf.set(proof.root.pid, proof.root.started);
  }

  /** Looks through every process, and returns the pids of the members that still run. */
  find(): number[] {
    return this.findAmong(this.candidates());
  }

  /** Only for the moment at which the root is reaped: any later, its session's number may be a stranger's. */
  noteRootSession(): void {
    const rows = this.candidates();
    const root = this.proof.root?.pid;
    if (rows.some(({ pid }) => pid === root)) return;
    for (const row of rows) if (row.session === root) this.startOf.set(row.pid, row.started);
    this.findAmong(rows);
  }

  /** The members found so far that still run. */
  running(): number[] {
    const rows = this.table.read([...this.startOf.keys()].filter(maySignal));
    return rows.filter((row) => this.isKnown(row) && !row.zombie).map(({ pid }) => pid);
  }

  /** Gives a function that tells which members have started since this call. It goes by pids, so it proves nothing. */
  watchBranches(sandboxed: boolean): () => Branch[] {
    const list = (): number[] => this.table.list?.() ?? this.find();
    const earlier = new Set(list());
    const isFresh = (pid: number): boolean => !earlier.has(pid);
    return () => (list().some(isFresh) ? this.branches(isFresh, sandboxed) : []);
  }

  private branches(isFresh: (pid: number) => boolean, sandboxed: boolean): Branch[] {
    const all = this.find();
    const outer = this.proof.root?.pid;
    // Below a sandbox is its init, which starts the command and adopts every orphan.
    const init = sandboxed ? this.firstChild(outer, all) : undefined;
    const root = sandboxed ? this.firstChild(init, all) : outer;
    const fresh = this.table.read(all.filter(isFresh));
    const below = (pid: number): number[] => [
      pid,
      ...fresh.flatMap((row) => (row.parent === pid ? below(row.pid) : [])),
    ];
    return fresh
      .filter(({ parent }) => !fresh.some(({ pid }) => pid === parent))
      .map(
        ({ pid, parent }): Branch => ({
          commands: below(pid).flatMap((each) => this.table.commandOf(each) || []),
          parent: parent === root ? "root" : parent !== init && all.includes(parent) ? "member" : "gone",
          piped: this.table.isPiped(pid),
        }),
      )
      .filter(({ commands }) => commands.length > 0);
  }

  private firstChild(parent: number | undefined, among: number[]): number | undefined {
    const children = this.table.read(among).filter((row) => row.parent === parent);
    return children.sort((a, b) => a.started - b.started || a.pid - b.pid)[0]?.pid;
  }

  private candidates(): ProcessRow[] {
    const { since } = this.proof;
    return this.table.read(this.table.list?.(since)).filter(({ pid, started }) => maySignal(pid) && started >= since);
  }

  private findAmong(rows: ProcessRow[]): number[] {
    const unknown = rows.filter((row) => !this.isKnown(row) && !row.zombie).map(({ pid }) => pid);
    const marked = new Set(this.table.carrying(`${MARKER}=${this.proof.marker}`, unknown));
    const proven = new Set(rows.filter((row) => this.isKnown(row) || marked.has(row.pid)));
    // A set's loop also visits what is added during it.
    for (const member of proven) {
      this.startOf.set(member.pid, member.started);
      for (const row of rows) if (descendsFrom(member, row)) proven.add(row);
    }
    return this.running();
  }

  private isKnown({ pid, started }: Identity): boolean {
    return this.startOf.get(pid) === started;
  }
}

function maySignal(pid: number): boolean {
  return pid > 1 && pid !== process.pid;
}

function descendsFrom(member: Identity, row: ProcessRow): boolean {
  return (row.parent === member.pid || row.session === member.pid) && row.started >= member.started;
}
