import type { ChildRow, Environment } from "../../lifecycle/index.js";
import { type Event, eventLog } from "../events/index.js";
import { changeOptions, defineFeature, optionsOf, perSupervisor } from "../feature.js";
import { messageFor } from "./message.js";
import { commandFor, NOTIFY_TABLES, Outbox } from "./outbox.js";

interface Options {
  /** The setting was there when the child was prompted. The command is not kept, since it may hold a secret. */
  notifies?: true;
  project: string;
}

export const outboxOf = perSupervisor((core) => new Outbox(core));

/** Runs the user's `notify` command for each event that needs a person. */
export const notify = defineFeature({
  migrations: { 2: NOTIFY_TABLES },
  hooks(core) {
    const { life } = core;
    const outbox = outboxOf(core);
    /** For each job, how its latest run would have been told of. */
    const jobs = new Map<string, { notifies?: true; env?: Environment }>();
    let ended: Extract<Event, { type: "ended" }> | undefined;

    /** The root's, since an agent may have chosen that of a descendant. */
    function callersEnvironment({ root }: ChildRow): Environment | undefined {
      return life.live.get(root)?.env ?? life.lastEnvironments.get(root);
    }

    function tellOfChild(event: Extract<Event, { type: "request" | "ended" | "paused" }>, child: ChildRow): void {
      if (!optionsOf<Options>(child).notifies) return;
      const directory = core.originalDirectory(child.spec.cwd);
      outbox.add({ event, message: messageFor(event, child.name), directory }, callersEnvironment(child));
    }

    function tellOfJob(event: Extract<Event, { type: "job" }>): void {
      const { name, project } = event.summary;
      const latest = jobs.get(`${project}/${name}`);
      jobs.delete(`${project}/${name}`);
      if (latest && !latest.notifies) return;
      outbox.add({ event, message: messageFor(event), directory: project }, latest?.env);
    }

    eventLog(life).listen((event, { project }) => {
      if (event.type === "request") tellOfChild(event, life.child(event.request.child));
      if (event.type === "job") tellOfJob(event);
      if (event.type === "paused" && event.child) tellOfChild(event, life.child(event.child));
      if (event.type === "pull-request" && event.needsPerson && project)
        outbox.add({ event, message: messageFor(event), directory: project });
      // Only its run knows whether a call was waiting, so this one is left for `runEnded`, later in the same step.
      if (event.type === "ended") ended = event;
    });

    return {
      plan({ settings, keep }) {
        if (settings.notify !== undefined) keep({ notifies: true });
      },
      followUp(_, child) {
        if (optionsOf<Options>(child).notifies || typeof commandFor(core, child.spec.cwd) !== "string")
          return undefined;
        return () => changeOptions<Options>(life, child.id, { notifies: true });
      },
      runEnded(run) {
        if (!ended || run.child.id !== run.child.root) return;
        const child = life.child(run.child.id);
        const { notifies, project } = optionsOf<Options>(child);
        if (ended.job !== undefined) jobs.set(`${project}/${ended.job}`, { notifies, env: run.env });
        else if (!run.call && ended.report.row === undefined) tellOfChild(ended, child);
      },
    };
  },
});
