import type { Attachment, Message, Outcome, ReportExtras, State, Usage } from "./records.js";

/**
 * Writes are synchronous and visible at once. All those of one tick are committed together at its end, so code
 * that does not await is atomic. Nothing is shown or acted on outside the process before `saved()` resolves.
 * A record that is damaged is read as a stand-in, and fails no reader.
 */
export interface Store {
  saved(): Promise<void>;

  addChild(child: ChildRow): void;
  updateChild(id: string, changes: Partial<Omit<ChildRow, keyof Lineage>>): void;

  child(id: string): ChildRow | undefined;
  /** Oldest first. */
  children(filter: ChildFilter): ChildRow[];
  /** How many stand below this root, less the members of groups and those that are part of their parent. */
  treeSize(root: string): number;
  /** With their runs, their transcripts, and the items that are for them or from them. */
  removeChildren(ids: string[]): void;

  saveRun(run: RunRow): void;
  run(child: string, number: number): RunRow | undefined;

  /** Consecutive pieces of streamed text may be joined into one link, and wait a moment for their commit. */
  append(link: Omit<Link, "position">): void;
  /** A page of a transcript, bounded in count and in size. */
  links(child: string, after: number): Link[];
  lastPosition(child: string): number;
  /** Where the run's last message that is not blank stands. */
  lastSaid(child: string, run: number): Span | undefined;
  text(child: string, span: Span, longest?: number): string;
  /** The reports that stand in a transcript, and when each entered it. */
  reportsEntered(child: string): { of: RunId; at: number }[];

  saveItem(item: Item): void;
  item(id: string): Item | undefined;
  /** What is unread or leased, in order of arrival. */
  inbox(address: Address): Item[];
  /** The inboxes whose addresses begin so, and that hold something unread or leased. */
  openInboxes(prefix: Address): Address[];
  leasedItems(): Item[];

  /** Reads the whole store. */
  damage(): Damage[];
  damagedItems(): Item[];
  /** Removes a damaged item, or mends it if it is a report's. */
  clearItem(id: string): void;
}

export type Damage = { child: string } & ({ record: "child" } | { record: "run" | "message"; number: number });

export type ChildFilter =
  { root: string; name?: string } | { name: string } | { prefix: string } | { reportsTo: Address } | "live" | "all";

/** An inbox: a child's, or that of a caller known by name. */
export type Address = `child:${string}` | `caller:${string}`;

/** A child's place in its tree, which never changes. */
export interface Lineage {
  id: string;
  /** From its parent up to the root. */
  ancestors: string[];
  root: string;
  reportsTo: Address;
}

export interface ChildRow extends Lineage {
  name?: string;
  state: State;
  run: number;
  /** Its turns since a caller last prompted it. */
  turns: number;
  createdAt: number;
  /** Its description, or the start of its first prompt. */
  task: string;
  spec: Spec;
  /** What the driver needs to resume the agent's own session. */
  memory?: unknown;
  /** The model that the agent says it uses. */
  model?: string;
  usage?: Usage;
  treeUsage?: Usage;
  /** It stands in for a record that was lost. */
  damaged?: true;
}

/** What a child is, for all its runs. It never holds an environment. */
export interface Spec {
  agent: string;
  model?: string;
  cwd: string;
  /** For a fork: the link of another child's transcript that its own goes on from. */
  origin?: { child: string; position: number };
  /** An editor is attached to it, which chooses its model and mode and is told of all its updates. */
  attended?: boolean;
  /** A person reads all that it says, so it is not told that only its last message counts. */
  inPerson?: boolean;
  /** The queue whose workers carry it out. It then waits for a slot there, not here. */
  remote?: string;
  timeout?: number;
  limits: Limits;
  /** Children started together have one place in the queue, and do not count against their tree's limit. */
  group?: { id: string; concurrency: number };
  /** It does a step of its parent's run: on that run's slot, and whatever the tree's limits. */
  partOfParent?: boolean;
  /** All else that the child was asked for. What has happened to it is kept elsewhere. */
  options: object;
}

export interface Limits {
  concurrency: number;
  depth: number;
  children: number;
  turns: number;
}

/** A feature that keeps something with a run declares that field itself. */
export interface RunRow {
  child: string;
  number: number;
  agent: string;
  startedAt: number;
  promotedAt?: number;
  endedAt?: number;
  /** That of its latest turn. */
  generation: number;
  /** A prompt is out, so a crash now leaves its effects unknown. */
  inFlight: boolean;
  /** A peer's message began it, and nobody above has prompted it since. */
  amongPeers?: boolean;
  outcome?: Outcome;
  /** The report's text, which stands in the transcript alone. */
  said?: Span;
  /** A long message of the last turn, which that text only signs off. */
  findings?: Span;
  /** An earlier message that the report begins with, since the later ones only add to it. */
  preface?: Span;
  usage?: Usage;
  warnings: string[];
  /** It stands in for a record that was lost. */
  damaged?: true;
  extras?: ReportExtras;
}

export interface Span {
  first: number;
  last: number;
}

/** A transcript message as stored. Its position, from 1, gives it its id and its place in the chain. */
export interface Link extends Pick<Message, "child" | "run" | "kind" | "text" | "data"> {
  position: number;
  at: number;
  /** This piece of text begins a new message of the agent's. */
  opens?: boolean;
}

export interface RunId {
  child: string;
  run: number;
}

export type Content =
  /** An `automatic` one has the supervisor's own words, and asks for nothing new. */
  | { type: "prompt"; text: string; attachments?: Attachment[]; automatic?: true }
  | { type: "message"; text: string; from: string }
  | { type: "report"; of: RunId };

export interface Item {
  id: string;
  to: Address;
  content: Content;
  state: "unread" | "leased" | "taken";
  /** The states in which it starts a new run of the child that it is for. */
  wakes: State[];
  /** It waits for the next turn without causing one, for as long as its reader has a live child. */
  quiet?: boolean;
  /** It was handed over once, and came back. */
  repeated?: true;
  /** The run in whose transcript it stands. */
  enteredRun?: number;
}
