import { expect, test } from "vitest";
import { eventsUntil } from "../../support/events.js";
import { world } from "../../support/world.js";

test.each([[{ ticket: 12, tags: ["é", null] }], [0], [false], [""], [null]])(
  "the metadata %j comes back on the Child and on each Report, also after a restart",
  async (metadata) => {
    const { brood, home, start, turnOf } = await world();
    const [child, turn] = await start({ metadata, background: true });
    turn.end();
    const [, ended] = await eventsUntil(brood.events({ after: 0 }), { type: "ended" });
    await child.send("more");
    (await turnOf(child)).end();
    const records = [ended.report, await child.wait(), await child.show()];
    await brood.close();
    const again = (await world({ home })).brood;
    records.push(...(await again.inbox()), ...(await again.list({ all: true })));
    expect(records.map((record) => record.metadata)).toEqual(Array(5).fill(metadata));
  },
);

test("metadata is the child's own, as it was at the spawn", async () => {
  const { start } = await world();
  const metadata = { ticket: 12 };
  const [parent, turn] = await start({ metadata });
  metadata.ticket = 13;
  (await parent.show()).metadata.ticket = 14;
  expect((await parent.show()).metadata).toEqual({ ticket: 12 });
  expect(await (await start({}, turn))[0].show()).not.toHaveProperty("metadata");
});

test("metadata that is no JSON, or too long, is refused, and no child is made", async () => {
  const { brood } = await world();
  const circle = [];
  circle.push(circle);
  for (const metadata of [circle, 1n, () => 1, "x".repeat(70_000)]) {
    await expect(brood.spawn({ prompt: "go", metadata })).rejects.toThrow(/metadata.*JSON/);
  }
  expect(await brood.list({ all: true })).toEqual([]);
});
