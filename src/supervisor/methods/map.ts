import { z } from "zod";
import { perSupervisor } from "../../features/feature.js";
import { mapInput, startMap } from "../../jobs/index.js";
import { method, type OwnCall } from "../call.js";
import type { Caller } from "../caller.js";
import { preflight } from "../preflight.js";

/** The maps that are being started, and whose they are. */
const startsOf = perSupervisor(() => new Map<AbortController, Caller>());

export const map = method({
  input: mapInput,
  access: "tree",
  handle(given, request) {
    const start = new AbortController();
    const call: OwnCall = Object.assign(Object.create(given), {
      signal: AbortSignal.any([given.signal, start.signal]),
    });
    startsOf(call).set(start, call.caller);
    const started = startMap(call, request, (spec, mayRepair) => preflight(call, spec, mayRepair));
    return started.finally(() => startsOf(call).delete(start));
  },
});

/** Has this caller's maps fail that have yet to start any row. The others answer as usual, and can then be cancelled. */
export const abandonMaps = method({
  input: z.strictObject({}),
  access: "tree",
  handle(call): void {
    for (const [start, caller] of startsOf(call)) if (caller === call.caller) start.abort();
  },
});
