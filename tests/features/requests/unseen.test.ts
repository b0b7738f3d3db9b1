import { expect, test } from "vitest";
import { messageFor } from "../../../src/features/notify/message.js";
import { partsOf, spelledOut } from "../../../src/format.js";
import { requestLine, requestView } from "../../../src/surfaces/cli/view/requests.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { world } from "../../support/world.js";

const display = { columns: 100, colors: new Proxy({}, { get: () => (text) => text }) };

async function requestFor(step) {
  const { brood } = await world({ agents: { asker: scriptedAgent({ turns: [{ steps: [step] }] }) } });
  const handle = await brood.spawn({ agent: "asker", prompt: "x", background: true });
  await expect.poll(() => brood.requests()).toHaveLength(1);
  return { request: (await brood.requests())[0], child: await handle.show() };
}

test("an edit that sorts a long file is shown beside a small one", async () => {
  const lines = Array.from({ length: 6000 }, (_, at) => `line ${(at * 3571) % 6000}\n`);
  const content = [
    { type: "diff", path: "small.txt", oldText: "a\n", newText: "b\n" },
    { type: "diff", path: "long.txt", oldText: lines.join(""), newText: [...lines.toSorted(), "added\n"].join("") },
  ];
  const shown = requestView(await requestFor({ ask: "Edit", kind: "edit", content }), display);
  for (const line of ["+++ small.txt", "+b", "+++ long.txt", "+added"]) expect(shown).toContain(`│ ${line}\n`);
});

test("a tool's long input is whole in the request's line, and is in its view once", async () => {
  const pending = await requestFor({ ask: "db_query", input: { sql: `${"x".repeat(3000)}\u200b; DROP TABLE users` } });
  expect(requestLine(pending)).toContain("DROP TABLE users");
  expect(requestView(pending, display).match(/DROP TABLE/g)).toHaveLength(1);
});

test.each(["+more", "*** Delete File: b.txt"])("a patch is shown if its diff lacks %j", (line) => {
  const names = (patch) => partsOf({ asks: "edit: a", diff: "+one\n", input: { patch } }).map(([name]) => name);
  expect([names("+one"), names(`+one\n${line}`)]).toEqual([["edit"], ["edit", "patch"]]);
});

test.each([
  ["\u200b", "\\u200b", "U+200B"],
  ["\u00ad", "\\u00ad", "U+00AD"],
  ["\u{e0041}", "\\u{e0041}", "U+E0041"],
  ["\u3164", "\\u3164", "U+3164"],
  ["\u00a0", "\\u00a0", "U+00A0"],
  ["\u001b[8m", "\\u001b[8m", "U+001B"],
])("%j in a command or a diff is spelled out wherever the request is shown", async (unseen, spelled, named) => {
  const content = [{ type: "diff", path: "a.txt", oldText: "a\n", newText: `a${unseen}c\n` }];
  const pending = await requestFor({ ask: "Run", kind: "execute", input: { command: `ls a${unseen}b` }, content });
  const { request, child } = pending;
  const view = requestView(pending, display);
  for (const shown of [view, requestLine(pending), child.waiting.asks, request.always]) {
    expect(shown).toContain(`ls a${spelled}b`);
    expect(shown).not.toContain(unseen);
  }
  expect(view).toContain(`+a${spelled}c`);
  expect(messageFor({ type: "request", child: child.id, request })).toContain(`ls a${named}`);
});

test("letters and emoji stay as they are, but not what is hidden behind an emoji", () => {
  const plain = "café 編集 ❤️ 👩🏽‍💻\tend\n";
  expect(spelledOut(plain)).toBe(plain);
  expect(spelledOut("😀\ufe01\u{e0100}")).toBe("😀\\ufe01\\u{e0100}");
});
