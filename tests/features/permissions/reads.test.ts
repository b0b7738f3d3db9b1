import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { repository, write } from "../../support/repository.js";
import { scratch, world } from "../../support/world.js";

const asking = ([kind, input, ask = "Look"]) => ({ ask, kind, input, allowed: [{ say: "y" }], denied: [{ say: "n" }] });
const reader = (...reads) => scriptedAgent({ turns: [{ steps: reads.map(asking) }] });

/** A user with a key, notes and a project. Gives "y" or "n" for each read, with nobody there to ask. */
async function answers(readsIn, { cwd = "app", ...spawn } = {}) {
  const HOME = scratch();
  write(HOME, { ".ssh/id_dummy": "dummy", "notes/a.txt": "a", "app/src/a.ts": "a" });
  symlinkSync(join(HOME, ".ssh"), join(HOME, "app/keys"));
  const agents = { reader: reader(...readsIn(HOME)) };
  const { brood } = await world({ home: join(HOME, "brood"), agents, permissionTimeout: 0 });
  const child = await brood.spawn({ agent: "reader", prompt: "x", cwd: join(HOME, cwd), env: { HOME }, ...spawn });
  return (await child.wait()).text;
}

test("a read or a search in the project is approved unasked", async () => {
  const reads = (home) => [
    ["read", { file_path: `${home}/app/src/a.ts` }],
    ["read", { path: "src/../src/[id].ts" }],
    ["search", { pattern: "/api/users", path: "src" }],
    ["search", { pattern: "**/*.ts" }],
    ["read", undefined, "Read src/a.ts"],
  ];
  expect(await answers(reads)).toBe("yyyyy");
});

test("one that leaves the project is not, however its path is spelled and wherever it is put", async () => {
  const reads = (home) => [
    ["read", { file_path: `${home}/.ssh/id_dummy` }],
    ["read", { filePath: "~/notes/a.txt" }],
    ["read", { path: "../notes/a.txt" }],
    ["read", { path: "keys/id_dummy" }],
    ["read", { path: "keys/../notes/a.txt" }],
    ["read", { paths: ["src/a.ts", `${home}/notes/a.txt`] }],
    ["read", { uri: `file://${home}/notes/a.txt` }],
    ["search", { pattern: `${home}/.ssh/*` }],
    ["search", { pattern: "*/../../*", path: "src" }],
    ["search", { pattern: "key", path: home }],
    ["search", { pattern: "key", glob: "{src,/etc}/*" }],
    ["read", undefined, "Read ~/.ssh/id_dummy"],
    ["read", undefined, `Read \`${home}/notes/a.txt\` (1 - 5)`],
    ["search", undefined, "List keys"],
  ];
  expect(await answers(reads)).toBe("n".repeat(14));
});

test.each([[[]], [["read:*"]], [["read:~/*"]]])(
  "in the user's home folder with the rules %j, credentials and broodkit's home are not read unasked",
  async (allow) => {
    const paths = ["notes/a.txt", ".ssh/id_dummy", "brood/brood.db", ".s*/id_dummy"];
    const reads = () => [...paths.map((path) => ["read", { path }]), ["search", { pattern: "key" }]];
    expect(await answers(reads, { cwd: ".", allow })).toBe("ynnnn");
  },
);

test.each([
  ["read:~/notes/*", "yyn"],
  ["search:~/notes/*", "nyn"],
  ["read:~/.ssh/id_dummy", "nny"],
  ["read", "yyy"],
])("the rule %s grants more", async (rule, expected) => {
  const reads = (home) => [
    ["read", { path: `${home}/notes/a.txt` }],
    ["search", { pattern: "a", path: `${home}/notes` }],
    ["read", { path: "~/.ssh/id_dummy" }],
  ];
  expect(await answers(reads, { allow: [rule] })).toBe(expected);
});

test("a child reads its worktree, the checkout behind that and its project's other worktrees, but no other's", async () => {
  const [repo, other, home] = [repository(), repository(), scratch()];
  const links = scratch();
  const paths = ["a.txt", join(repo, "a.txt"), join(links, "sibling/a.txt"), join(links, "stranger/a.txt")];
  const agents = { reader: reader(...paths.map((path) => ["read", { path }])) };
  const { brood, start } = await world({ home, agents, permissionTimeout: 0 });
  for (const [name, cwd] of Object.entries({ sibling: repo, stranger: other })) {
    const [, turn] = await start({ cwd, worktree: true, background: true });
    symlinkSync(turn.cwd, join(links, name));
  }
  const child = await brood.spawn({ agent: "reader", prompt: "x", cwd: repo, worktree: true });
  expect((await child.wait()).text).toBe("yyyn");
});
