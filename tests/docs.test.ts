import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../src/testing/index.js";
import { broodCommand, Cli } from "./support/cli.js";

const INDEX = "docs/README.md";
const COMMANDS = "docs/reference/cli.md";
const SETTINGS = "docs/reference/settings.md";
const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(page, "utf8");
const blocksOf = (page, ...languages) =>
  [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].flatMap(([, language, code]) =>
    languages.includes(language) ? [code] : [],
  );
const samples = pages.flatMap((page) => blocksOf(page, "ts", "js").map((code) => [page, code]));

/** These need an install, another program, a person at a terminal or a server, and are not run. */
const NEEDS_MORE = /npm ci|^claude |^codex |^brood chat|OTEL_|TEMPORAL_/m;
const scripts = pages
  .map((page) => [
    page,
    blocksOf(page, "sh")
      .filter((code) => !NEEDS_MORE.test(code))
      .join(""),
  ])
  .filter(([, script]) => script !== "");

test.each(samples)("a program in %s runs, with a scripted agent for OpenCode", async (_, code) => {
  const cli = new Cli();
  for (const folder of ["node_modules", "state"]) mkdirSync(cli.path(folder));
  symlinkSync(resolve("."), cli.path("node_modules/broodkit"));
  symlinkSync(resolve("node_modules/zod"), cli.path("node_modules/zod"));
  const opencode = scriptedAgent({ turns: [{ steps: [{ say: "Done." }] }] });
  writeFileSync(cli.path("state/config.json"), JSON.stringify({ agents: { opencode } }));
  writeFileSync(cli.path("sample.mjs"), code);
  expect(await cli.startProgram([process.execPath, "sample.mjs"]).done).toMatchObject({ code: 0, stderr: "" });
});

test.each(scripts)("the commands in %s run, in a project with scripted agents", async (page, script) => {
  const paid = { usage: { costUsd: 0.01 } };
  const cli = new Cli().agents({
    opencode: {
      turns: [
        { when: "Say hello", steps: [{ say: "Hello." }] },
        { steps: [{ run: ["sh", "-c", "echo more >> README.md"] }, paid, { say: "Done." }] },
      ],
    },
    codex: [paid, { say: "Done." }],
    claude: [paid, { say: '{"approved": true, "findings": ""}' }],
  });
  // The sandbox needs more installed, and has tests of its own.
  const settings = { ...JSON.parse(textOf(cli.path("config.json"))), work: { sandbox: false } };
  const files = {
    "config.json": JSON.stringify(settings),
    "bin/brood": `#!/bin/sh\nexec ${broodCommand.map((word) => `'${word}'`).join(" ")} "$@"\n`,
    "project/.brood/agents/reviewer.md": blocksOf("docs/reference/definitions.md", "markdown")[0],
    "project/files.csv": "path,test\na.ts,a.test.ts\n",
    "project/tasks.csv": "id,task\nretry,Retry failed uploads\n",
    "project/plan.md": blocksOf("docs/guides/overnight.md", "markdown")[0],
    "project/package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}',
    "project/package.json": '{"scripts": {"test": "true"}}',
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(cli.path(name)), { recursive: true });
    writeFileSync(cli.path(name), text, { mode: 0o700 });
  }
  mkdirSync(cli.path("lib/node_modules"), { recursive: true });
  symlinkSync(resolve("."), cli.path("lib/node_modules/broodkit"));
  const setUp = "cd project; git init -q -b main; git add .; git -c user.name=a -c user.email=a@localhost commit -qm a";
  const publish = "git clone -q --bare . ../origin.git; git remote add origin ../origin.git";
  const env = {
    PATH: `${cli.path("bin")}:${cli.env.PATH}`,
    npm_config_prefix: cli.folder,
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const { code, stdout, stderr } = await cli.startProgram(["sh", "-ec", `${setUp}\n${publish}\n${script}`], { env })
    .done;
  expect(code, stderr).toBe(0);
  if (page === "docs/tutorial.md") for (const shown of blocksOf(page, "text")) expect(stdout + stderr).toContain(shown);
});

/** The code in the first column of the table under a heading. */
function firstColumn(page, heading) {
  const table = /^\|.*?\n\n/ms.exec(textOf(page).split(`# ${heading}\n`)[1])[0];
  return table.match(/^\|[^|]*/gm).flatMap((cell) => [...cell.matchAll(/`(.*?)`/g)].map(([, code]) => code));
}

// tests/surface.test.ts holds the two fixtures below to the code.
test("the reference has every command with its options, and no others", () => {
  const optionsIn = (text) => (text.match(/--[a-z-]+/g) ?? []).filter((one) => !/^--(help|json)$/.test(one));
  const byCommand = (texts) =>
    Object.fromEntries(texts.map((text) => [/^[a-z]+( [a-z]+)?/.exec(text)[0], optionsIn(text)]));
  const sorted = (commands) =>
    Object.entries(commands)
      .flatMap(([name, options]) => [name, ...options.map((option) => `${name} ${option}`)])
      .sort();

  const { daemon: _, ...real } = byCommand(
    textOf("tests/fixtures/surface/commands.txt")
      .split(/^brood /m)
      .slice(2),
  );
  const listed = byCommand(firstColumn(COMMANDS, "Commands"));
  listed.run = optionsIn(firstColumn(COMMANDS, "Options of `run`").join(" "));
  for (const [, name, exceptions] of textOf(COMMANDS).matchAll(/^\| `(\w+).*options of `run`, except (.*)/gm))
    listed[name].push(...listed.run.filter((option) => !optionsIn(exceptions).includes(option)));
  expect(sorted(listed)).toEqual(sorted(real));
});

test("the reference has every setting, and no others", () => {
  const keysOf = ({ properties }) =>
    Object.entries(properties).flatMap(([key, value]) =>
      value.properties ? keysOf(value).map((inner) => `${key}.${inner}`) : key,
    );
  const schema = JSON.parse(textOf("tests/fixtures/surface/settings.json"));
  expect(["$schema", ...firstColumn(SETTINGS, "Keys")].sort()).toEqual(keysOf(schema).sort());
});

test("the sample settings are taken", async () => {
  const cli = new Cli();
  writeFileSync(cli.path("config.json"), blocksOf(SETTINGS, "jsonc")[0]);
  expect(await cli.json("agents")).toContainEqual(expect.objectContaining({ name: "mine" }));
});

test("every link between pages leads somewhere, and the index lists every page", () => {
  const anchorsOf = (page) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
  const listed = (page) => textOf(INDEX).includes(`(${relative("docs", page)})`);
  expect(pages.filter((page) => page.startsWith("docs/") && page !== INDEX && !listed(page))).toEqual([]);
});
