import { randomUUID } from "node:crypto";
import { BroodError } from "../failures/errors.js";
import { printable } from "../failures/printable.js";
import { isoTime } from "../lifecycle/clock.js";
import type { Seat } from "../lifecycle/driver.js";
import type { Turn } from "../lifecycle/settlement.js";
import { type Action, judge, type Policy } from "./policy.js";

/** A request is `withdrawn` when its turn ends before anyone has answered. */
export type Verdict = "allowed" | "denied" | "withdrawn";

/** Where permission requests are answered: by the policy if it can, else by a person, else by the clock. */
export class Desk {
  readonly #open = new Map<string, (allow: boolean) => void>();

  ask(seat: Seat, turn: Turn, policy: Policy, action: Action): Promise<Verdict> {
    const asks = printable(`${action.kind}: ${action.subject}`);
    const deny = (why: string): Verdict => {
      const warning = `Permission was denied (${why}) for ${asks.length > 200 ? `${asks.slice(0, 200)}…` : asks}`;
      seat.record({ kind: "notice", text: warning });
      seat.warn(warning);
      return "denied";
    };
    const ruling = judge(policy, action);
    if (turn.result) return Promise.resolve("withdrawn");
    if (ruling === "allow") return Promise.resolve("allowed");
    if (ruling === "deny") return Promise.resolve(deny(policy.mode));
    if (policy.timeout === 0) return Promise.resolve(deny("nobody is there to ask"));

    return new Promise((resolve) => {
      const request = `p${randomUUID().slice(0, 7)}`;
      const close = (verdict: Verdict): void => {
        this.#open.delete(request);
        for (const release of releases) release();
        resolve(verdict);
      };
      this.#open.set(request, (allow) => close(allow ? "allowed" : deny("by a person")));
      const releases = [
        seat.waitOn({ on: "permission", request, asks, until: isoTime(seat.clock.now() + policy.timeout) }),
        seat.clock.after(policy.timeout, () => close(deny(`nobody answered within ${policy.timeout / 1000} s`))),
        turn.onSettled(() => close("withdrawn")),
      ];
    });
  }

  answer(request: string, allow: boolean): void {
    const answer = this.#open.get(request);
    if (!answer) {
      throw new BroodError("not_found", `No permission request ${request} is open. \`brood ps\` shows those that are.`);
    }
    answer(allow);
  }
}
