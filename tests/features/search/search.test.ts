import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { openDatabase } from "../../../src/store/sqlite.js";
import { Cli } from "../../support/cli.js";
import { scratch, settle, world } from "../../support/world.js";

/** Streams the pieces, each stored by itself. A function among them is awaited. */
const saying = (...pieces) =>
  defineAgent(async function* () {
    for (const piece of pieces) {
      if (typeof piece === "function") await piece();
      else yield piece;
      yield { kind: "notice", text: "unsearched" };
    }
  });
const snippets = async (brood, text, options) => (await brood.search(text, options)).map(({ snippet }) => snippet);

test("words in pieces, paths, identifiers and any script are found, and no text is a syntax error", async () => {
  const said = "The parser in src/lex-er.ts has parse_header\0🥳done. 修复了解析器的错误 パーサーを直した 파서를 Café";
  const { brood } = await world({ agents: { a: saying(said.slice(0, 7), said.slice(7)) } });
  const { child } = await brood.run({ agent: "a", prompt: "Look", name: "fix" });
  expect(await brood.search("PARSER")).toEqual([
    { child, name: "fix", run: 1, at: expect.stringMatching(/Z$/), kind: "text", snippet: said },
  ]);
  const found = [
    "src/lex-er.ts",
    "parse_header",
    "done",
    "解析器",
    "错误",
    "パーサー",
    "파서",
    "cafe\u0301",
    "has the",
  ];
  for (const text of [...found, '"parser', "-parser*", "(parser:", "^parser\0", "parser \ud83d"]) {
    expect(await brood.search(text), text).toHaveLength(1);
  }
  for (const text of ["par", "ts/src", "器解", "parser OR look", "NEAR(parser)", '"', "*", "--", "unsearched"]) {
    expect(await brood.search(text), text).toEqual([]);
  }
  await expect(brood.search(" ")).rejects.toThrow("expected some words");
});

test("a live child is found, and so is the rest of a word that it was in the middle of", async () => {
  let goOn;
  const pause = new Promise((resolve) => (goOn = resolve));
  const { brood } = await world({ agents: { a: saying("a token", () => pause, "izer") } });
  const child = await brood.spawn({ agent: "a", prompt: "Look" });
  await settle();
  expect(await snippets(brood, "token")).toEqual(["a token"]);
  goOn();
  await child.wait();
  expect(await snippets(brood, "token")).toEqual([]);
  expect(await snippets(brood, "tokenizer")).toEqual(["a tokenizer"]);
});

test("a word is found where a very long message is split", async () => {
  const { brood } = await world({ agents: { a: saying(`${"filler ".repeat(40_000)}to`, "ken", "izer and the end") } });
  await brood.run({ agent: "a", prompt: "Look" });
  expect(await snippets(brood, "tokenizer")).toEqual([expect.stringMatching(/^….* tokenizer and the end$/)]);
  expect(await snippets(brood, "filler")).toHaveLength(1);
});

test("a snippet shows the words where they stand together, rather than the first of them", async () => {
  const { brood } = await world({ agents: { a: saying(`It has ${"filler ".repeat(40)}and cake has no price`) } });
  await brood.run({ agent: "a", prompt: "Look" });
  expect(await snippets(brood, "has no price")).toEqual([expect.stringMatching(/^….* cake has no price$/)]);
});

test("hits come newest first, follow-ups among them, and are narrowed by job, age and number", async () => {
  const { brood, clock } = await world({ agents: { a: saying("Done.") } });
  const first = await brood.job("night").spawn({ agent: "a", prompt: "lexer one" });
  await first.wait();
  clock.advance(3_600_000);
  const second = await brood.run({ agent: "a", prompt: "lexer two" });
  expect(await snippets(brood, "lexer")).toEqual(["lexer two", "lexer one"]);
  await first.send("lexer three");
  await first.wait();
  expect(await snippets(brood, "lexer", { job: "night" })).toEqual(["lexer three", "lexer one"]);
  expect(await snippets(brood, "lexer", { since: "1m" })).toEqual(["lexer three", "lexer two"]);
  expect(await snippets(brood, "lexer", { limit: 1 })).toEqual(["lexer three"]);
  expect(await brood.list({ job: "night", state: "completed", since: "1m" })).toMatchObject([{ id: first.id }]);
  expect(await brood.list({ agent: "a" })).toMatchObject([{ id: first.id }, { id: second.child }]);
  expect(await brood.list({ state: "failed" })).toEqual([]);
});

test("what was pruned is not found, neither as a later child's", async () => {
  const { brood } = await world({ agents: { a: saying("Done.") } });
  await brood.run({ agent: "a", prompt: "lexer" });
  expect(await snippets(brood, "lexer")).toEqual(["lexer"]);
  await brood.prune({ olderThan: 0 });
  await brood.run({ agent: "a", prompt: "parser" });
  expect(await snippets(brood, "lexer")).toEqual([]);
  expect(await snippets(brood, "parser")).toEqual(["parser"]);
});

test("what one supervisor had not indexed, the next finds, also after a VACUUM", async () => {
  const { brood, home } = await world({ agents: { a: saying("Done.") } });
  const { child } = await brood.run({ agent: "a", prompt: "gone" });
  await brood.run({ agent: "a", prompt: "lexer one" });
  await brood.search("lexer");
  await brood.prune({ discard: [child] });
  await brood.run({ agent: "a", prompt: "lexer two" });
  await brood.close();
  const database = openDatabase(join(home, "brood.db"));
  database.exec("VACUUM");
  database.close();
  expect(await snippets((await world({ home })).brood, "lexer")).toEqual(["lexer two", "lexer one"]);
});

test("the transcripts of a format 1 store are found", async () => {
  const home = scratch();
  copyFileSync("tests/fixtures/stores/format-1.db", join(home, "brood.db"));
  const { brood } = await world({ home });
  const [{ id, task }] = await brood.list({ all: true });
  expect(await brood.search(task)).toContainEqual(expect.objectContaining({ child: id, kind: "prompt" }));
});

test("`brood search` finds a tool call by its title, and a child finds only its own tree", async () => {
  const cli = new Cli().agents({ a: [{ tool: "Edit \x1b[2J src/parser.ts" }, { say: "Done." }] });
  await cli.run("run", "--name", "one", "x");
  expect((await cli.run("search", "edit", "parser.ts")).stdout).toMatch(
    /^\w+ +one +\S+ +tool +Edit \P{Cc}*src\/parser.ts$/mu,
  );
  const [{ child }] = await cli.json("run", "--name", "two", "x");
  const asChild = await cli.start(["search", "edit", "--json"], { env: { BROOD_CHILD_ID: child } }).done;
  expect(JSON.parse(asChild.stdout)).toMatchObject({ child, kind: "tool" });
});
