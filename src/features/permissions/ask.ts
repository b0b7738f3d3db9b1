import type { Action, Verdict } from "../../agents/tool-call.js";
import { spelledOut } from "../../failures/printable.js";
import { promptAgain, type Run, type RunContext, type Turn } from "../../lifecycle/index.js";
import { type Core, perSupervisor } from "../feature.js";
import { openRequests, type Reply } from "../requests/index.js";
import { describeGrant, grant, grantFor, grantsOf } from "./always-grants.js";
import { detailsOf } from "./details.js";
import { covers, judge, type Policy } from "./policy.js";
import { surroundingsOf } from "./reads.js";

/** The actions that wait for a person, by request. To reconsider one approves it, if a grant now covers it. */
export const waitingActions = perSupervisor(() => new Map<string, { action: Action; reconsider(): void }>());

export type Asker = Pick<RunContext, "child" | "record" | "warn">;

/**
 * Answers a permission request: by the policy or a grant if that can, else by a person, else by the clock. One that is
 * made in no turn lasts as long as its run.
 */
export function askPermission(
  core: Core,
  context: Asker,
  turn: Turn | undefined,
  policy: Policy,
  action: Action,
): Promise<Verdict> {
  const { life } = core;
  const { child } = context;
  const asks = spelledOut(`${action.kind}: ${action.subject}${action.detail ? ` ${action.detail}` : ""}`);
  const short = asks.length > 200 ? `${asks.slice(0, 200)}…` : asks;
  const deny = (why: string): Verdict => {
    const warning = `Permission was denied (${why}) for ${short}`;
    context.record({ kind: "notice", text: warning });
    context.warn(warning);
    return "denied";
  };
  const run = life.live.get(child.id);
  if (turn?.result || !run || run.scope.signal.aborted) return Promise.resolve("withdrawn");
  const around = surroundingsOf(core, child.spec.cwd, run.env ?? {});
  const isGranted = (): boolean => covers(grantsOf(core, child.root), action, around);
  const ruling = judge(policy, action, around);
  if (typeof ruling === "object") return Promise.resolve(deny(ruling.denied));
  if (ruling === "allow" || isGranted()) return Promise.resolve("allowed");
  if (policy.timeout === 0) return Promise.resolve(deny("nobody is there to ask"));

  const rule = grantFor(action, child.spec.cwd);
  const verdictOf = (reply: Reply): Verdict => {
    if (reply.outcome === "expired") return deny(`nobody answered within ${policy.timeout / 1000} s`);
    if (reply.outcome === "denied") {
      const verdict = deny(reply.reason && !turn ? `by a person, who says: ${reply.reason}` : "by a person");
      if (reply.reason && turn) tellWhy(core, run, turn, short, reply.reason);
      return verdict;
    }
    if (reply.outcome !== "approved") return "withdrawn";
    if (reply.always) {
      grant(core, child.root, rule);
      for (const other of [...waitingActions(core).values()]) other.reconsider();
    }
    return "allowed";
  };

  return new Promise((resolve) => {
    const always = describeGrant(rule);
    const line = asks.replace(/\s*\n\s*/g, " ↵ ");
    const wanted = { ...detailsOf(action, child.spec.cwd), kind: "permission", asks: line, always } as const;
    const onReply = (reply: Reply): void => {
      forget?.();
      waitingActions(core).delete(request.id);
      resolve(verdictOf(reply));
    };
    const { request, close } = openRequests(core).open(run, wanted, policy.timeout, onReply, asks);
    const forget = turn?.onSettled(() => close({ outcome: "cancelled" }));
    waitingActions(core).set(request.id, { action, reconsider: () => isGranted() && close({ outcome: "approved" }) });
  });
}

/** A denial has no room for words, so the turn is cut short and the next one carries them. */
function tellWhy({ life }: Core, run: Run, turn: Turn, asks: string, reason: string): void {
  const advice = "Do not try that again as it was. Go on with your task in a way that respects this.";
  promptAgain(life, run, `The user denied your request (${asks}), and says why:\n\n${reason}\n\n${advice}`);
  turn.settle({ state: "redirected" });
}
