import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../src/testing/index.js";
import { Cli } from "./support/cli.js";

const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(page, "utf8");
const samples = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```(?:ts|js)\n(.*?)^```/gms)].map(([, code]) => [page, code]),
);

test.each(samples)("a program in %s runs, with a scripted agent for OpenCode", async (_, code) => {
  const cli = new Cli();
  for (const folder of ["node_modules", "state"]) mkdirSync(cli.path(folder));
  symlinkSync(resolve("."), cli.path("node_modules/broodkit"));
  const opencode = scriptedAgent({ turns: [{ steps: [{ say: "Done." }] }] });
  writeFileSync(cli.path("state/config.json"), JSON.stringify({ agents: { opencode } }));
  writeFileSync(cli.path("sample.mjs"), code);
  expect(await cli.startProgram([process.execPath, "sample.mjs"]).done).toMatchObject({ code: 0, stderr: "" });
});

test("every link between pages leads somewhere, and the README lists every page", () => {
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
  expect(pages.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`))).toEqual([]);
});
