import { expect, test } from "vitest";
import { broodCommand, Cli } from "../../support/cli.js";

test("a parent that is woken keeps its own environment, not its child's", async () => {
  const cli = new Cli().agents({ env: [{ run: ["printenv", "KEY"], say: true }], hold: [{ hold: true }] });
  await cli.background("keeps-the-daemon", "-a", "hold");
  await cli.start(["run", "--name", "parent", "x"], { env: { KEY: "parent's" } }).done;
  await cli.start(["run", "--parent", "parent", "y"], { env: { KEY: "child's" } }).done;
  expect(await cli.json("wait", "parent")).toMatchObject([{ run: 2, text: "parent's\n" }]);
});

test("a child cannot follow its own transcript, which would never end", async () => {
  const cli = new Cli().agents({ hold: [{ hold: true }] });
  const id = await cli.background("self");
  const following = cli.startProgram([...broodCommand, "logs", "--follow", id], { env: { BROOD_CHILD_ID: id } });
  expect(await following.done).toMatchObject({ code: 2, stderr: expect.stringContaining("cannot wait") });
});
