import type { Clock } from "./clock.js";
import type { Attachment, Delivery, Message, Usage, Waiting } from "./records.js";
import type { Scope } from "./release.js";
import type { Turn } from "./settlement.js";
import type { ChildRow } from "./store.js";

export type Environment = Record<string, string | undefined>;

/** How turns are carried out. */
export interface Driver {
  /** Whether the child cannot start until a caller has brought an environment. */
  needsEnvironment(child: ChildRow): boolean;
  /**
   * Gets the agent ready for a prompt. Whatever this acquires goes on `context.scope` at once, and it acquires nothing
   * once that scope's signal has aborted. Throws a RunFailure if it cannot.
   */
  open(context: RunContext): Promise<Session>;
}

export interface Session {
  /** False once it can take no more prompts. The run then releases it and opens another. */
  readonly alive: boolean;
  /**
   * Carries out one turn: settles it, or stops the agent when the turn's signal says that another has.
   * Resolves when the agent has gone quiet, and is never called again before that.
   */
  prompt(turn: Turn, input: Input): Promise<void>;
  /** Adds text to the turn in flight, if the agent can take that. Resolves with whether it did, and never rejects. */
  steer?(text: string): Promise<boolean>;
}

export interface Input {
  /** Everything that has arrived, in order, as the agent should read it. */
  text: string;
  /** The reports and messages within it. */
  deliveries: Delivery[];
  attachments: Attachment[];
}

/** What a driver may do to its run. Once its scope is released, nothing done through it has any effect. */
export interface RunContext {
  readonly child: ChildRow;
  readonly env: Environment;
  readonly clock: Clock;
  readonly scope: Scope;
  record(entry: Entry): void;
  /** What the agent says next is a new message, as after a tool call. */
  endMessage(): void;
  /** Read from the store as it is walked. */
  history(): Iterable<Message>;
  spend(spent: Spent): void;
  /** Adds a line to the report's warnings. */
  warn(warning: string): void;
  /** Shows the child as waiting, until the function it returns is called. */
  waitOn(waiting: Waiting): () => void;
  remember(facts: Pick<ChildRow, "memory" | "model">): void;
}

export interface Entry {
  kind: "text" | "thought" | "tool" | "notice";
  text?: string;
  data?: unknown;
}

/** What an agent has used since it last told. */
export interface Spent extends Usage {
  /** The measures in which it has used an amount that nobody knows. */
  unmeasured?: ("cost" | "tokens")[];
  /** That amount is not used yet, but would be by the turn that is about to be sent. */
  foreseen?: true;
  /** An estimate of all that the turn has cost beyond what it has told. It stands until the next report, and is not stored. */
  unbilledUsd?: number;
}
