import { z } from "zod";
import { frame } from "../../../frame.js";
import { type Child, type Delivery, isLive, type Report } from "../../../lifecycle/index.js";
import { defineTool, howReportArrives, type ToolCall } from "./tool.js";
import { waitAtMost } from "./waiting.js";

export const waitAgents = defineTool({
  describe: (options) =>
    `Wait for children to end, for at most ${options.promoteAfter / 1000} s, and get their reports. ` +
    (options.outside
      ? "Call it again for as long as some are still working."
      : "You rarely need this: reports arrive by themselves once you end your turn."),
  input: {
    ids: z.array(z.string()).optional().describe("Their ids or names; all your children by default"),
    any: z.boolean().optional().describe("Return as soon as one has ended"),
    timeout_seconds: z.number().min(0).optional().describe("Stop waiting sooner; the children go on"),
  },
  async run({ ids = [], any = false, timeout_seconds = Number.POSITIVE_INFINITY }, call) {
    const limit = Math.min(timeout_seconds * 1000, call.promoteAfter);
    const named = ids.length > 0;
    const children = named ? await findAll(call, ids) : await ownChildren(call);
    const live = children.filter(({ state }) => isLive(state));
    const collect = async (some: Child[]): Promise<Delivery[]> =>
      named ? reportsOf(call, some) : call.keep(await call.api.inbox({ inbox: call.inbox }));

    const arrived = await collect(children);
    const hasNews = arrived.some(({ repeated }) => !repeated);
    if (!(any && hasNews)) await waitAtMost(call, limit, (signal) => untilEnded(call, live, any, signal));
    const liveIds = live.map(({ id }) => id);
    const now = await findAll(call, liveIds);
    arrived.push(...(await collect(now)));
    const working = now.filter(({ state }) => isLive(state)).map(({ id }) => id);
    const how = howReportArrives(call).replace("It", "Each report");
    const rest = working.length > 0 ? [`Still working: ${working.join(", ")}. ${how}`] : [];
    return [...arrived.map(frame), ...rest].join("\n\n") || "None of your children is working, and nothing is unread.";
  },
});

/** Of those that have ended. One of the caller's own that is not in its inbox any more has been read before. */
export async function reportsOf(call: ToolCall, children: Child[]): Promise<Report[]> {
  const reports: Report[] = [];
  for (const { id, parent } of children.filter(({ state }) => !isLive(state))) {
    const taken = await call.api.wait({ id, inbox: call.inbox }, call.signal);
    const report = call.keep(taken) as Report;
    reports.push(taken.lease === undefined && parent === call.self?.id ? { ...report, repeated: true } : report);
  }
  return reports;
}

async function findAll({ api, inbox }: ToolCall, ids: string[]): Promise<Child[]> {
  const shown = await Promise.all(ids.map((id) => api.show({ id, inbox })));
  return [...new Map(shown.map(({ child }) => [child.id, child])).values()];
}

async function ownChildren({ api, inbox }: ToolCall): Promise<Child[]> {
  const { children } = await api.list({ mine: true, all: true, inbox });
  const below = new Set(children.map(({ id }) => id));
  return children.filter(({ parent, state }) => isLive(state) && !below.has(parent ?? ""));
}

/** Only peeks, so that a report which this call does not return stays in the inbox. */
async function untilEnded(call: ToolCall, children: Child[], any: boolean, signal: AbortSignal): Promise<void> {
  const ends = children.map(({ id }) => call.api.wait({ id, peek: true, inbox: call.inbox }, signal));
  await (any && ends.length > 0 ? Promise.race(ends) : Promise.all(ends));
}
