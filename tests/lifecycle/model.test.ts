import fc from "fast-check";
import { expect, test } from "vitest";
import { settle, transcript, world } from "../support/world.js";

/** The laws, restated as plainly as they can be. `inbox` holds "prompt", or a report as "<child>.r<run>". */
class Model {
  children = [];
  callerInbox = [];

  isLive = (child) => child.state === "foreground" || child.state === "background";
  liveChildren = (parent) => this.children.filter((child) => child.parent === parent && this.isLive(child));

  spawn(id, parent, state) {
    const child = { id, parent, state, run: 1, inbox: ["prompt"], carried: undefined, received: [] };
    this.children.push(child);
    return child;
  }

  send(child) {
    child.inbox.push("prompt");
    if (!this.isLive(child)) this.resume(child);
  }

  resume(child) {
    child.state = "background";
    child.run++;
  }

  promote(child) {
    if (child.state === "foreground") child.state = "background";
  }

  endTurn(child, succeeded) {
    if (succeeded) child.received.push(...child.carried);
    else child.inbox.unshift(...child.carried);
    child.carried = undefined;
  }

  answer(child, succeeded) {
    this.endTurn(child, succeeded);
    for (const below of this.liveChildren(child)) this.promote(below);
    if (succeeded && (child.inbox.length > 0 || this.liveChildren(child).length > 0)) return;
    this.end(child, succeeded ? "completed" : "failed");
    if (!succeeded && child.inbox.includes("prompt")) this.resume(child);
  }

  cancel(child, tree) {
    const wasLive = this.isLive(child);
    if (child.carried) this.endTurn(child, false);
    for (const below of this.children.filter(({ parent }) => parent === child)) {
      if (tree || (wasLive && below.state === "foreground")) this.cancel(below, tree);
    }
    if (wasLive) this.end(child, "cancelled");
  }

  end(child, state) {
    child.state = state;
    (child.parent?.inbox ?? this.callerInbox).push(`${child.id}.r${child.run}`);
    if (child.parent?.state === "completed" && state !== "cancelled") this.resume(child.parent);
  }

  /** Whoever is live, between turns and has something in its inbox begins a turn. */
  beginTurns() {
    const beginning = this.children.filter((child) => this.isLive(child) && !child.carried && child.inbox.length > 0);
    for (const child of beginning) child.carried = child.inbox.splice(0).filter((item) => item !== "prompt");
    return beginning;
  }
}

const ACTS = [
  "root",
  "spawn",
  "spawn",
  "spawn",
  "promote",
  "cancel",
  "cancel tree",
  "end",
  "end",
  "end",
  "fail",
  "send",
];
const step = fc.record({ act: fc.constantFrom(...ACTS), pick: fc.nat(50), background: fc.boolean() });

test("random trees of spawns, promotions, cancels, ends and sends do as the model says", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 50, size: "max" }), async (steps) => {
    const { brood, waitingTurns } = await world({ limits: { concurrency: 100, depth: 100 } });
    const model = new Model();
    const real = new Map();

    for (const { act, pick, background } of steps) {
      const needsTurn = ["spawn", "end", "fail"].includes(act);
      const candidates = model.children.filter((child) => !needsTurn || child.carried);
      const child = act === "root" ? undefined : candidates[pick % candidates.length];
      const { handle, turn } = real.get(child) ?? {};
      if (!child || act === "spawn") {
        const { id } = await (turn ?? brood).spawn({ prompt: "x", background });
        real.set(model.spawn(id, child, background ? "background" : "foreground"), { handle: await brood.get(id) });
      } else if (act === "end" || act === "fail") {
        turn[act]("words");
        model.answer(child, act === "end");
      } else if (act === "send" || act === "promote") {
        await handle[act]("more");
        model[act](child);
      } else {
        await handle.cancel({ tree: act === "cancel tree" });
        model.cancel(child, act === "cancel tree");
      }
      await settle();

      for (const beginning of model.beginTurns()) {
        const begun = waitingTurns(beginning).shift();
        expect(begun.reports.map(({ id }) => id).sort()).toEqual(beginning.carried.toSorted());
        real.get(beginning).turn = begun;
      }
      expect(model.children.flatMap(waitingTurns)).toEqual([]);
      const shown = ({ id, state, run }, unread) => ({ id, state, run, unread });
      expect((await brood.list({ all: true })).map((each) => shown(each, each.unread))).toEqual(
        model.children.map((each) => shown(each, each.inbox.length)),
      );
    }

    expect((await brood.inbox()).map(({ id }) => id).sort()).toEqual(model.callerInbox.toSorted());
    for (const child of model.children) {
      const messages = await transcript(real.get(child).handle);
      const entered = messages.filter(({ kind }) => kind === "report").map(({ data }) => data.id);
      expect(new Set(entered).size).toBe(entered.length);
      expect(entered).toEqual(expect.arrayContaining(child.received));
      expect(messages.filter(({ kind }) => kind === "outcome")).toHaveLength(child.run - (model.isLive(child) ? 1 : 0));
    }
    await brood.close();
  });
  await fc.assert(property, { seed: 20_261_225, numRuns: 100 });
});
