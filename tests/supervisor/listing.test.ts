import { expect, onTestFinished, test } from "vitest";
import { defineAgent, RunFailure } from "../../src/index.js";
import { openHost } from "../../src/supervisor/host.js";
import { hosted } from "../../src/surfaces/library/agent.js";
import { childTools } from "../../src/surfaces/mcp/child-tools.js";
import { manualClock } from "../support/clock.js";
import { repository } from "../support/repository.js";
import { scratch, settle } from "../support/world.js";

/** The child as a follower of the listing last saw it, and as it is, once the agent `busy` has its turn. */
async function followed(options: object) {
  let begin = () => {};
  const begun = new Promise<void>((resolve) => {
    begin = resolve;
  });
  const busy = defineAgent(({ signal }) => {
    begin();
    return new Promise((resolve) => signal.addEventListener("abort", () => resolve("stopped")));
  });
  const limited = defineAgent(async () => {
    await settle();
    throw new RunFailure("quota", "The limit is reached.");
  });
  const functions = new Map([
    ["busy", hosted(busy)],
    ["limited", hosted(limited)],
  ]);
  const host = await openHost({ home: scratch(), tools: childTools, functions, clock: manualClock() });
  onTestFinished(() => host.close());
  const { api } = host.admit({ env: { PATH: process.env.PATH, HOME: scratch() }, cwd: repository() });
  const { child } = await api.spawn({ prompt: "work", background: true, ...options });
  let listing = await api.list({});
  const leaving = new AbortController();
  const following = (async () => {
    for (;;) listing = await api.list({ after: listing.revision }, leaving.signal);
  })();
  await begun;
  await settle();
  leaving.abort();
  await expect(following).rejects.toThrow("aborted");
  return { seen: listing.children[0], actual: (await api.show({ id: child.id })).child };
}

test("a follower of the listing hears that a child's worktree is ready, and that it works there", async () => {
  const { seen, actual } = await followed({ agent: "busy", worktree: true });
  expect(actual.cwd).toBe(actual.worktree.path);
  expect(seen).toEqual(actual);
});

test("a follower of the listing hears that a fallback has taken over", async () => {
  const { seen, actual } = await followed({ agent: "limited", fallback: ["busy"] });
  expect(actual.agent).toBe("busy");
  expect(seen).toEqual(actual);
});
