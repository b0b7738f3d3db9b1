// What users' programs are written against. A snapshot may gain lines; one that loses or changes a line is a break.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { layerSchema } from "../src/config/settings-schema.js";
import * as library from "../src/index.js";
import { builtFile } from "../src/package.js";
import { spawnInput } from "../src/supervisor/run-options.js";
import * as testing from "../src/testing/index.js";
import { Cli } from "./support/cli.js";
import { world } from "./support/world.js";

/** The files whose types are all public, or else those of a file's types that are. */
const PUBLIC = {
  index: true,
  "surfaces/library/open": true,
  "surfaces/library/brood": true,
  "surfaces/library/handle": true,
  "surfaces/library/agent": true,
  "surfaces/library/job": true,
  "surfaces/library/map": true,
  "surfaces/library/run": true,
  "surfaces/library/schema": true,
  "surfaces/library/events": true,
  "surfaces/library/inbox": true,
  "features/prune/index": ["Pruned"],
  "features/prune/holds": ["Hold"],
  "agents/function/session": true,
  "lifecycle/records": true,
  records: true,
  "testing/index": true,
  "testing/script": true,
  "failures/errors": ["ErrorCode", "BroodError", "RunFailure"],
  "failures/failure": ["FailureKind", "Failure", "ProviderRecord"],
  "agents/tool-call": ["ToolCall"],
  "lifecycle/driver": ["Entry"],
  "features/team/task-list": ["TeamTask"],
  "features/events/event": true,
  "features/usage/ledger": ["Spending"],
  "worktrees/diff": ["Diff"],
  "supervisor/methods/wait": ["Promoted"],
  "surfaces/mcp/tools/tool": ["InputSchema", "Tool"],
};

const nameOf = (declaration) => /^(?:export |declare )*\w+ (\w+)/.exec(declaration)?.[1];

/** Each declaration, without what no program can see: comments, the file that it is in, and unexported functions. */
function declarationsIn(source) {
  const bare = source.replace(/^ *\/\*\*.*?\*\/\n/gms, "").replace(/^(?:import |\/\/ ).*\n| from "\.[^"]*"/gm, "");
  const isInternal = (one) => /^export declare function /.test(one) && !(nameOf(one) in { ...library, ...testing });
  return bare.split(/^(?=[a-z])/m).flatMap((one) => (isInternal(one) ? [] : one.trim() || []));
}

test("the public types are as recorded", async () => {
  const declared = Object.entries(PUBLIC).flatMap(([file, names]) => {
    const all = declarationsIn(readFileSync(builtFile(`${file}.d.ts`), "utf8"));
    if (names === true) return all;
    const picked = all.filter((one) => names.includes(nameOf(one)));
    expect(picked, file).toHaveLength(names.length);
    return picked;
  });
  await expect(`${declared.sort().join("\n")}\n`).toMatchFileSnapshot("fixtures/surface/types.txt");
});

test("the library's SpawnOptions has every option of a spawn, apart from the other surfaces' own", () => {
  const declared = declarationsIn(readFileSync(builtFile("surfaces/library/handle.d.ts"), "utf8"));
  const keys = declared.find((one) => nameOf(one) === "SpawnOptions").match(/(?<=^ {4})\w+/gm);
  expect([...keys, "description", "inPerson", "fromTool", "checkArgs", "onWorker", "typed"].sort()).toEqual(
    [...Object.keys(spawnInput.shape), "signal"].sort(),
  );
});

test("`brood` holds no code of zod or of a feature", () => {
  expect(readFileSync(builtFile("commands.cjs"), "utf8")).not.toMatch(/ZodError|defineFeature/);
});

test("the settings are as recorded", async () => {
  const schema = z.toJSONSchema(layerSchema, { io: "input" });
  await expect(`${JSON.stringify(schema, null, 1)}\n`).toMatchFileSnapshot("fixtures/surface/settings.json");
});

test("the commands and flags are as recorded, and each command's help has an example", async () => {
  const cli = new Cli();
  async function describe(path) {
    const { stdout } = await cli.run(...path, "--help");
    expect(stdout, path.join(" ")).toMatch(/^Examples?:\n {2}.*brood /m);
    const lines = [/^Usage: (.*)/.exec(stdout)[1], ...stdout.match(/^ {2}-(?:\S| (?! ))+/gm)];
    const groups = stdout.replace(/^(?:Arguments|Examples?):\n(?:.+\n)*/gm, "");
    for (const name of groups.match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? [])
      lines.push(...(await describe([...path, name])));
    return lines;
  }
  await expect(`${(await describe([])).join("\n")}\n`).toMatchFileSnapshot("fixtures/surface/commands.txt");
});

test("the tools' arguments are as recorded", async () => {
  const [, turn] = await (await world()).start({ team: true });
  const schemas = Object.fromEntries(
    Object.entries(turn.tools()).map(([name, { inputSchema }]) => [name, inputSchema]),
  );
  const withoutProse = (key, value) => (key === "description" && typeof value === "string" ? undefined : value);
  await expect(`${JSON.stringify(schemas, withoutProse, 1)}\n`).toMatchFileSnapshot("fixtures/surface/tools.json");
});

test("a mistyped command suggests the right one", async () => {
  expect(await new Cli().run("cancle", "x")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean cancel?"),
  });
});
