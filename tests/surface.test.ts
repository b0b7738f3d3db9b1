// What users' programs are written against. A snapshot may gain lines; one that loses or changes a line is a break.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { layerSchema } from "../src/config/settings-schema.js";
import { builtFile } from "../src/package.js";
import { Cli } from "./support/cli.js";
import { world } from "./support/world.js";

const DECLARATIONS = [
  "index",
  "library/open",
  "library/brood",
  "library/handle",
  "library/agent",
  "drivers/function/session",
  "lifecycle/records",
  "testing/index",
  "testing/script",
];

/** Public types whose files hold private ones too. */
const PICKED = {
  "failures/errors": ["ErrorCode", "BroodError"],
  "failures/failure": ["FailureKind", "Failure", "ProviderRecord"],
  "lifecycle/driver": ["Entry"],
  "patterns/team": ["Task"],
  "patterns/worktree/diff": ["Diff"],
  "patterns/worktree/merge": ["Merge", "Result"],
  "supervisor/api": ["Promoted"],
  "tools/tool": ["InputSchema", "Tool"],
};

function declarationsIn(file) {
  const source = readFileSync(builtFile(`${file}.d.ts`), "utf8");
  return source.replace(/^ *\/\*\*.*?\*\/\n/gms, "").replace(/^import .*\n/gm, "");
}

test("the public types are as recorded", async () => {
  const declared = DECLARATIONS.map((file) => `// ${file}\n${declarationsIn(file)}`);
  for (const [file, names] of Object.entries(PICKED)) {
    const all = declarationsIn(file).split(/^(?=[a-z])/m);
    const picked = all.filter((one) => names.includes(/^(?:export |declare )*\w+ (\w+)/.exec(one)?.[1]));
    expect(picked, file).toHaveLength(names.length);
    declared.push(`// ${file}\n${picked.join("")}`);
  }
  await expect(declared.join("\n")).toMatchFileSnapshot("fixtures/surface/types.txt");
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
    const section = (name) => new RegExp(`^${name}:\n(.*?)\n\n`, "ms").exec(stdout)?.[1] ?? "";
    const lines = [/^Usage: (.*)/.exec(stdout)[1], ...section("Options").match(/^ {2}-(?:\S| (?! ))+/gm)];
    for (const name of section("Commands").match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? [])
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
