import { z } from "zod";
import { BroodError, reportOf } from "../../lifecycle/index.js";
import { defineFeature, method } from "../feature.js";
import { EVENTS_TABLE, EventLog, type EventPage, emit, eventLog } from "./log.js";

export type { Event, Request } from "./event.js";
export { emit, eventLog } from "./log.js";

const LONGEST_TEXT = 16_000;

/** Keeps one ordered log of what happens. It tells of a run's start and end; other features `emit` their own. */
export const events = defineFeature({
  migrations: { 2: EVENTS_TABLE },
  hooks({ life, database }) {
    const log = new EventLog(life, database);
    return {
      runStarted({ child, row }, takenUp) {
        if (!takenUp) emit(life, child.id, { type: "started", run: row.number });
      },
      beforeSlot({ child, env }) {
        if (env || !life.driver.needsEnvironment(life.child(child.id))) return undefined;
        return void emit(life, child.id, { type: "waiting", waiting: { on: "caller" } });
      },
      runEnded({ child, row }) {
        const report = reportOf(life.store, { child: child.id, run: row.number }, LONGEST_TEXT);
        emit(life, child.id, { type: "ended", report });
      },
      pruned: (children, before) => log.trim(children, before),
    };
  },
  methods: {
    /** The next page. Without `after` it is empty, and says where new events will begin. A child reads its own tree's. */
    events: method({
      input: z.strictObject({
        after: z.int().min(0).optional(),
        job: z.string().min(1).optional(),
        /** Answer only once there is one. */
        wait: z.boolean().optional(),
      }),
      access: "tree",
      async handle(call, { after, job, wait = false }): Promise<EventPage> {
        const { life, actor, signal } = call;
        const log = eventLog(life);
        if (after === undefined) return { events: [], after: log.head, more: false };
        if (after > log.head) {
          const cause = `There is no event ${after}: the newest of this home is ${log.head}.`;
          throw new BroodError("usage", `${cause} Check BROOD_HOME, or begin again after 0.`);
        }
        const { child } = actor();
        const root = child && life.child(child).root;
        const read = (from: number): EventPage =>
          log.read(from, { root, job, project: job && call.projectOfJob(job, wait) });
        let page = read(after);
        while (wait && page.events.length === 0) {
          await log.newer(page.after, signal);
          page = read(page.after);
        }
        return page;
      },
    }),
  },
});
