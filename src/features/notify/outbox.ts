import { z } from "zod";
import { BroodError, type Environment, isoTime, messageOf, systemClock, within } from "../../lifecycle/index.js";
import type { Core } from "../feature.js";
import { Lane, type Notification, runNotify } from "./command.js";

/** A notification is kept until its command has run. The latest failure is kept until a command succeeds. */
export const NOTIFY_TABLES = `
  CREATE TABLE notifications (seq INTEGER PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE notify_failure (id INTEGER PRIMARY KEY CHECK (id = 1), body TEXT NOT NULL)`;

/** How long a supervisor that closes goes on sending. The next one sends the rest. */
const LAST_CALL = 10_000;
const TIME_TO_END = 5000;

const storedNotification = z.object({ event: z.object({ seq: z.int() }), message: z.string(), directory: z.string() });
const storedFailure = z.object({ directory: z.string(), problem: z.string() });

/** The notifications that are stored and not yet sent, beginning with those that an earlier supervisor left. */
export class Outbox {
  readonly #closing = new AbortController();
  readonly #sending = new Set<Promise<void>>();
  /** By command, so that one project's slow command holds up no other's. */
  readonly #lanes = new Map<string, Lane>();
  /** Their settings could not be read. They are tried again with the next notification. */
  readonly #held: [Notification, Environment][] = [];

  constructor(private readonly core: Core) {
    for (const left of core.database.bodies<Notification>("notifications ORDER BY seq")) {
      if (storedNotification.safeParse(left).success) this.#begin(left, process.env);
    }
    core.scope.defer(() => this.#close(), LAST_CALL + TIME_TO_END);
  }

  get busy(): boolean {
    return this.#sending.size > 0;
  }

  /** Stores it in this step's transaction. Where the caller's environment is not known, the supervisor's stands in. */
  add(notification: Notification, env: Environment = process.env): void {
    const { seq } = notification.event;
    this.core.database.write("INSERT INTO notifications VALUES (?, ?)", seq, JSON.stringify(notification));
    for (const held of this.#held.splice(0)) this.#begin(...held);
    this.#begin(notification, env);
  }

  /** The latest failure, unless the setting has been removed since. */
  problems(): string[] {
    const failures = this.core.database
      .bodies("notify_failure")
      .flatMap((row) => storedFailure.safeParse(row).data ?? []);
    return failures
      .filter(({ directory }) => commandFor(this.core, directory) !== undefined)
      .map(({ problem }) => problem);
  }

  #begin(notification: Notification, env: Environment): void {
    const sending: Promise<void> = this.#send(notification, env)
      .catch((error: unknown) => {
        if (!this.core.life.halted) process.emitWarning(`A notification could not be sent: ${messageOf(error)}`);
      })
      .finally(() => {
        this.#sending.delete(sending);
        if (this.busy) return;
        this.#lanes.clear();
        this.core.life.changes.announce("tree");
      });
    this.#sending.add(sending);
  }

  async #send(notification: Notification, env: Environment): Promise<void> {
    const { database, life } = this.core;
    await database.saved();
    const command = commandFor(this.core, notification.directory);
    if (command instanceof BroodError) {
      this.#held.push([notification, env]);
      this.#recordFailure(notification, `could not be looked up: ${command.message}`);
    } else if (command === undefined) {
      this.#remove(notification);
    } else {
      const lane = this.#lanes.get(command) ?? new Lane(life.clock);
      this.#lanes.set(command, lane);
      await lane.run(() => this.#run(command, notification, env));
    }
  }

  async #run(command: string, notification: Notification, env: Environment): Promise<void> {
    const { signal } = this.#closing;
    const fault = await runNotify(this.core, command, notification, env, signal).catch(messageOf);
    if (signal.aborted) return;
    this.#remove(notification);
    if (fault === undefined) this.core.database.write("DELETE FROM notify_failure");
    else this.#recordFailure(notification, fault);
  }

  #remove({ event }: Notification): void {
    this.core.database.write("DELETE FROM notifications WHERE seq = ?", event.seq);
  }

  #recordFailure({ event, directory }: Notification, fault: string): void {
    const when = isoTime(this.core.life.clock.now());
    const problem = `At ${when}, for event ${event.seq}, the notify command of ${directory} ${fault}`;
    this.core.database.write("REPLACE INTO notify_failure VALUES (1, ?)", JSON.stringify({ directory, problem }));
  }

  async #close(): Promise<void> {
    if (this.busy && !this.core.life.halted) await within(systemClock, LAST_CALL, Promise.all(this.#sending));
    this.#closing.abort();
    await Promise.all(this.#sending);
  }
}

/** The setting `notify`, or why the settings cannot be read. */
export function commandFor(core: Core, directory: string): string | BroodError | undefined {
  try {
    return core.settings(directory, {}).notify;
  } catch (error) {
    if (error instanceof BroodError) return error;
    throw error;
  }
}
