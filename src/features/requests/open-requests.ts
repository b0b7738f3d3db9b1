import { randomUUID } from "node:crypto";
import { z } from "zod";
import { NEVER } from "../../config/values.js";
import { spelledOut } from "../../failures/printable.js";
import { BroodError, definedOnly, isoTime, printable, type Run } from "../../lifecycle/index.js";
import { emit, type Request } from "../events/index.js";
import { type Core, perSupervisor } from "../feature.js";

/** The requests that are open, so that a crash leaves none that is never closed. */
export const REQUESTS_TABLE = "CREATE TABLE requests (id TEXT PRIMARY KEY, child TEXT NOT NULL, body TEXT NOT NULL)";

export type Reply =
  | { outcome: "approved"; always?: boolean }
  | { outcome: "denied"; reason?: string }
  | { outcome: "answered"; text: string }
  | { outcome: "expired" | "cancelled" };

export type OnReply = (reply: Reply) => void;

type NewRequest = Omit<Request, "id" | "child" | "cwd" | "until"> & { cwd?: string };

export interface OpenRequest {
  request: Request;
  /** The first call counts. */
  close(reply: Reply): void;
}

/** What is taken for granted in a stored request. */
const stored = z.object({
  id: z.string(),
  kind: z.enum(["permission", "question"]),
  asks: z.string(),
  cwd: z.string(),
  paths: z.array(z.string()).optional(),
  diff: z.string().optional(),
  always: z.string().optional(),
  options: z.array(z.string()).optional(),
  until: z.iso.datetime().optional(),
});

export const openRequests = perSupervisor((core) => new OpenRequests(core));

/** What waits for a person. Each request is closed once: by their reply, by the clock, or by the end of its run. */
class OpenRequests {
  readonly #open = new Map<string, OpenRequest>();

  constructor(private readonly core: Core) {}

  get all(): Request[] {
    return [...this.#open.values()].map(({ request }) => request);
  }

  /** `onReply` is called in the step that closes it, while the run still waits. `asks` is what a listing shows. */
  open(run: Run, wanted: NewRequest, timeout: number, onReply: OnReply, asks = wanted.asks): OpenRequest {
    const { life, database } = this.core;
    const request: Request = {
      id: `${wanted.kind[0]}${randomUUID().slice(0, 7)}`,
      child: run.child.id,
      ...wanted,
      cwd: wanted.cwd ?? life.child(run.child.id).spec.cwd,
      ...(timeout < NEVER && { until: isoTime(life.clock.now() + timeout) }),
    };
    database.write("INSERT INTO requests VALUES (?, ?, ?)", request.id, request.child, JSON.stringify(request));
    emit(life, request.child, { type: "request", request });
    return this.hold(run, request, onReply, asks);
  }

  /** Has the run wait for a request that is stored. */
  hold(run: Run, request: Request, onReply: OnReply, asks = request.asks): OpenRequest {
    const { life, database } = this.core;
    const { id, kind, until } = request;
    const close = (reply: Reply): void => {
      if (!this.#open.delete(id)) return;
      disarm?.();
      run.scope.signal.removeEventListener("abort", cancel);
      database.write("DELETE FROM requests WHERE id = ?", id);
      if (!life.halted) emit(life, request.child, { type: "answered", request, outcome: reply.outcome });
      onReply(reply);
      goOn();
    };
    const cancel = (): void => close({ outcome: "cancelled" });
    const expire = (): void => close({ outcome: "expired" });
    const disarm = until === undefined ? undefined : life.clock.after(Date.parse(until) - life.clock.now(), expire);
    this.#open.set(id, { request, close });
    const on = kind === "question" ? "answer" : kind;
    const goOn = run.waitOn(definedOnly({ on, request: id, asks: spelledOut(printable(asks)), until }));
    run.scope.signal.addEventListener("abort", cancel);
    if (run.scope.signal.aborted) cancel();
    return { request, close };
  }

  /** Those that a supervisor which died had open for this child. Any that is damaged is dropped. */
  leftFor(child: string): Request[] {
    const { database } = this.core;
    const left = database.bodies<Request>("requests WHERE child = ?", child);
    const whole = left.filter((request) => request.child === child && stored.safeParse(request).success);
    const ids = JSON.stringify(whole.map(({ id }) => id));
    database.write("DELETE FROM requests WHERE child = ? AND id NOT IN (SELECT value FROM json_each(?))", child, ids);
    return whole;
  }

  find(id: string): OpenRequest {
    const open = this.#open.get(id);
    if (open) return open;
    const own = this.all.find(({ child }) => [child, this.core.life.child(child).name].includes(id));
    if (own) throw new BroodError("not_found", `${id} is a child. Give the id of its request, ${own.id}.`);
    throw new BroodError("not_found", `No request ${id} is open. \`brood requests\` shows those that are.`);
  }
}
