import { expect, test } from "vitest";
import { Night, on } from "../support/night.js";
import { write } from "../support/repository.js";
import { scratch, world } from "../support/world.js";

test("a key that is also the start of another row's id means its own row", async () => {
  const night = new Night().agents({ author: [on("", "touch work")] });
  const map = async (keys) => {
    write(night.cli.folder, { "rows.txt": keys.join("\n") });
    return night.json("map", night.cli.path("rows.txt"), "-p", "Do {}", "--key", "{}", "--job", "j", "--worktree");
  };
  const [first] = await map(["first"]);
  const key = first.child[0];
  const second = (await map(["first", key])).find(({ row }) => row === 2);
  expect(await night.json("send", key, "more")).toMatchObject([{ child: second.child }]);
  await night.run("prune", "--discard", key);
  expect(await night.json("ps", "--all")).toMatchObject([{ id: first.child, worktree: {} }]);
  expect(await night.run("prune", "--discard", key)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("4 characters"),
  });
});

test("what could mean two children is refused, and JOB/KEY tells them apart", async () => {
  const { brood, start } = await world();
  const [one] = await start({ job: "a", key: "org/repo#1" });
  expect((await brood.get("org/repo#1")).id).toBe(one.id);
  const [two] = await start({ job: "b", key: "org/repo#1" });
  await expect(brood.get("org/repo#1")).rejects.toThrow(/2 children.*a\/org\/repo#1.*b\/org\/repo#1/);
  expect([(await brood.get("a/org/repo#1")).id, (await brood.get("b/org/repo#1")).id]).toEqual([one.id, two.id]);

  await start({ job: "a", key: "docs" });
  await start({ name: "docs" });
  await expect(brood.get("docs")).rejects.toThrow("2 children");
  expect((await brood.get(one.id.slice(0, 4))).id).toBe(one.id);
  await expect(brood.get(one.id.slice(0, 3))).rejects.toThrow("no child");
});

test("a bare key is looked up only in this project", async () => {
  const { brood, start } = await world();
  const [far] = await start({ job: "far", key: "k", cwd: scratch() });
  await expect(brood.get("k")).rejects.toThrow("no child");
  expect((await brood.get("far/k")).id).toBe(far.id);
});

test("a job's tasks say where each stands, and an event tells of each new outcome", async () => {
  const { brood, start } = await world({ limits: { concurrency: 1 } });
  const [child, turn] = await start({ job: "j", key: "k", prompt: "Count" });
  const queued = await brood.job("j").spawn({ prompt: "Wait" });
  expect(await brood.job("j").tasks()).toEqual([
    {
      job: "j",
      key: "k",
      title: "Count",
      child: child.id,
      after: [],
      outcome: "working",
      next: `brood wait ${child.id}`,
      verdicts: [],
    },
    expect.objectContaining({ key: queued.id, outcome: "waiting" }),
  ]);
  await queued.cancel();
  turn.fail("No ink.\nNone.");
  expect(await child.wait()).toMatchObject({ outcome: "failed", next: `brood retry ${child.id}` });
  const told = [];
  for await (const event of brood.events({ after: 0 })) {
    if (event.type === "job") break;
    if (event.type === "task") told.push([event.task.key, event.task.outcome, event.task.reason]);
  }
  expect(told).toEqual([
    ["k", "working", undefined],
    [queued.id, "cancelled", undefined],
    ["k", "failed", "No ink. None."],
  ]);
});
