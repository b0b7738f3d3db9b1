import { randomUUID } from "node:crypto";
import type { Action, Verdict } from "../../agents/tool-call.js";
import { BroodError, isoTime, type Lifecycle, printable, type RunContext, type Turn } from "../../lifecycle/index.js";
import { grant, grantFor, grantsOf } from "./always-grants.js";
import { judge, type Policy } from "./policy.js";
import { allows } from "./rules.js";

interface Request {
  context: RunContext;
  action: Action;
  answer(allow: boolean): void;
}

/** Where permission requests are answered: by the policy if it can, else by a person, else by the clock. */
export class OpenRequests {
  readonly #open = new Map<string, Request>();

  constructor(private readonly life: Lifecycle) {}

  ask(context: RunContext, turn: Turn, policy: Policy, action: Action): Promise<Verdict> {
    const asks = printable(`${action.kind}: ${action.subject}${action.detail ? ` ${action.detail}` : ""}`);
    const deny = (why: string): Verdict => {
      const warning = `Permission was denied (${why}) for ${asks.length > 200 ? `${asks.slice(0, 200)}…` : asks}`;
      context.record({ kind: "notice", text: warning });
      context.warn(warning);
      return "denied";
    };
    const ruling = judge(policy, action, context.child.spec.cwd);
    if (turn.result) return Promise.resolve("withdrawn");
    if (ruling === "allow") return Promise.resolve("allowed");
    if (ruling === "deny") return Promise.resolve(deny(policy.readOnly ? "read-only" : policy.mode));
    if (this.#isGranted(context, action)) return Promise.resolve("allowed");
    if (policy.timeout === 0) return Promise.resolve(deny("nobody is there to ask"));

    return new Promise((resolve) => {
      const request = `p${randomUUID().slice(0, 7)}`;
      const close = (verdict: Verdict): void => {
        this.#open.delete(request);
        for (const release of releases) release();
        resolve(verdict);
      };
      this.#open.set(request, { context, action, answer: (allow) => close(allow ? "allowed" : deny("by a person")) });
      const releases = [
        context.waitOn({ on: "permission", request, asks, until: isoTime(context.clock.now() + policy.timeout) }),
        context.clock.after(policy.timeout, () => close(deny(`nobody answered within ${policy.timeout / 1000} s`))),
        turn.onSettled(() => close("withdrawn")),
      ];
    });
  }

  /** To allow `always` also answers the tree's other open requests that the new rule covers. */
  answer(id: string, allow: boolean, always = false): void {
    const request = this.#find(id);
    request.answer(allow);
    if (!allow || !always) return;
    grant(this.life, request.context.child.root, grantFor(request.action));
    for (const other of [...this.#open.values()]) if (this.#isGranted(other.context, other.action)) other.answer(true);
  }

  actionOf(id: string): Action {
    return this.#find(id).action;
  }

  #find(id: string): Request {
    const request = this.#open.get(id);
    if (request) return request;
    const [own] = [...this.#open].find(([, { context }]) => [context.child.id, context.child.name].includes(id)) ?? [];
    if (own) throw new BroodError("not_found", `${id} is a child. Give the id of its request, ${own}.`);
    throw new BroodError("not_found", `No permission request ${id} is open. \`brood ps\` shows those that are.`);
  }

  #isGranted({ child }: RunContext, action: Action): boolean {
    return allows(grantsOf(this.life, child.root), action, child.spec.cwd);
  }
}
