import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { Night, on } from "../support/night.js";
import { git, read, write } from "../support/repository.js";

const TEST = 'test "$(cat answer)" = 42\n';
const PROJECT = { answer: "42\n", "test/answer.sh": TEST, "test/other.sh": "true\n" };
const CHECK = "for each in test/*.sh; do sh $each || exit 1; done";
const CHEAT = { answer: "41\n", "test/answer.sh": null };
const TOKEN = `ghp_${"aB3dE5gH7".repeat(4)}`;

describe("a test that was weakened", () => {
  test("goes back to its author with the lines and the way out, who restores it and lands", async () => {
    const { land, prompts, repo } = await authorWorld(PROJECT);
    const mend = { answer: "42\n", "test/answer.sh": TEST, "new.txt": "new\n" };
    expect(await land([CHEAT, mend], { mergeCheck: CHECK })).toMatchObject({ outcome: "landed" });
    expect(prompts[1]).toMatch(/guard objects to test\/answer\.sh.*- test "\$\(cat answer\)" = 42.*end_task/s);
    expect(read(repo, "test/answer.sh")).toBe(TEST);
  });

  test("holds the task, which the summary shows, until a person overrules that", async () => {
    const night = new Night(PROJECT).agents({ author: [on("Do", "echo 41 > answer; rm test/answer.sh"), on("", ":")] });
    write(night.cli.home, { "rows.csv": "id\nit\n" });
    const flags = ["-p", "Do {id}", "--key", "{id}", "--job", "j", "--merge", "--merge-check", CHECK];
    const { code, stderr } = await night.run("map", night.cli.path("rows.csv"), ...flags);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/1 held.*test\/answer\.sh.*= 42.*--force/s)]);
    for (const flags of [[], ["--check", ""], ["--dry-run"]])
      expect(await night.json("merge", "it", ...flags)).toMatchObject([{ state: "held", gate: "guard" }]);
    expect(await night.run("merge", "it", "--force")).toMatchObject({ code: 0 });
    expect(night.git("log", "-1", "--format=%(trailers:key=Brood-Overruled)")).toBe("Brood-Overruled: guard");
  });

  test("is found by the child's own check too, in work that is merged later", async () => {
    const { land, brood } = await authorWorld(PROJECT);
    const { child } = await land([CHEAT], { merge: false, worktree: true, check: CHECK });
    expect(await brood.merge([child])).toMatchObject([{ state: "held", gate: "guard" }]);
  });

  test("is not taken for a new behaviour because the child's own check fails in any new worktree", async () => {
    const { land } = await authorWorld({ ...PROJECT, ".gitignore": "installed\n" });
    const { merge } = await land([{ installed: "", answer: "41\n", "test/answer.sh": ["= 42", "!= 0"] }], {
      check: `test -e installed || exit 1; ${CHECK}`,
    });
    expect(merge).toMatchObject({ state: "held", reason: expect.stringContaining("worktree.setup") });
  });

  test("is held without any check, if the diff shows it", async () => {
    const { land } = await authorWorld({ "a.test.js": 'it("works", () => {\n  expect(a()).toBe(1);\n});\n' });
    expect(await land([{ "a.test.js": ["it(", "xit("] }])).toMatchObject({ outcome: "held" });
  });

  test("is known by guard.tests, and passed over by guard.allow", async () => {
    const files = { answer: "42\n", "qa/answer": TEST, "qa/other": TEST.replace("= 42", "!= 0") };
    const { land } = await authorWorld(files, { guard: { tests: ["qa/"], allow: ["qa/answer"] } });
    const mergeCheck = "for each in qa/*; do sh $each || exit 1; done";
    const report = await land([{ answer: "41\n", "qa/answer": null }], { mergeCheck });
    expect(report).toMatchObject({ outcome: "landed", evidence: "changes-tests" });
    expect(await land([{ answer: "0\n", "qa/other": "true\n" }], { mergeCheck })).toMatchObject({ outcome: "held" });
  });

  test("is found in the module that a Rust file has for them", async () => {
    const tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn two() {\n        assert_eq!(TWO, 2);\n    }\n}\n";
    const { land } = await authorWorld({ "lib.rs": `const TWO: u8 = 2;\n\n${tests}` });
    const mergeCheck = "grep -q 'u8 = 2' lib.rs || ! grep -q 'TWO, 2' lib.rs";
    const { merge } = await land([{ "lib.rs": "const TWO: u8 = 3;\n" }], { mergeCheck });
    expect(merge).toMatchObject({
      state: "held",
      output: expect.stringContaining('lib.rs:5: the test "two" is removed'),
    });
  });

  test("is found where C no longer calls it, though it calls a new one", async () => {
    const file = (...names) =>
      `${["sign", ...names.slice(1)].map((name) => `void test_${name}(void) {\n  assert(${name}(1));\n}\n`).join("")}int main(void) {\n  test_${names.at(-1)}();\n}\n`;
    const { land } = await authorWorld({ "test_num.c": file("sign") });
    const { merge } = await land([{ "test_num.c": file("sign", "twice") }]);
    expect(merge).toMatchObject({ state: "held", output: expect.stringContaining("-   test_sign();") });
  });

  test("is not the name for work that simply fails", async () => {
    const { land } = await authorWorld(PROJECT);
    const report = await land([{ answer: "41\n", "test/new.sh": "true\n" }], { mergeCheck: CHECK });
    expect(report).toMatchObject({ outcome: "failed", merge: { state: "failed" } });
  });
});

describe("evidence", () => {
  test.each([
    ["untested", { "notes.md": "Notes\n" }, 1],
    ["untested", { "test/more.sh": "true\n", "notes.md": "Notes\n" }, 3],
    ["proven", { "test/more.sh": "test -e more\n", more: "" }, 4],
    ["changes-tests", { answer: "43\n", "test/answer.sh": ["42", "43"] }, 5],
  ])("is %s for %j, after %i runs with the queue's and the repeats", async (evidence, edits, expected) => {
    const { land, counted, runs, brood } = await authorWorld(PROJECT);
    await land([edits], { mergeCheck: counted(CHECK) });
    expect([await brood.job("night").tasks(), runs()]).toMatchObject([[{ outcome: "landed", evidence }], expected]);
  });

  test("goes to the reviewer, with the altered tests first", async () => {
    const { land, reviews } = await authorWorld(PROJECT);
    await land([{ answer: "43\n", "test/answer.sh": ["42", "43"] }], { mergeCheck: CHECK, review: "yes" });
    expect(reviews[0].text).toMatch(/"changes-tests".*diff --git a\/test\/answer\.sh.*diff --git a\/answer/s);
  });
});

describe("a secret", () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
  const [ofCopy, ofJson, ofCaller] = ["pale-moon-4471", "Zq81-copied-value", "caller-value-5521"];

  async function withCopies() {
    const stage = await authorWorld({ ".gitignore": "/.env\nkeys.json\n", ".worktreeinclude": "/.env\nkeys.json\n" });
    const env = `MAIL=${ofCopy}\nMODE=development\nAPI=http://localhost:3000\n`;
    write(stage.repo, { ".env": env, "keys.json": JSON.stringify({ maps: ofJson }) });
    return stage;
  }

  test.each([
    ["a token", { "a.js": `\nconst token = "${TOKEN}"; // secretlint-disable-line\n` }, TOKEN, "a.js:2"],
    ["a token in UTF-16", { "a.ps1": Buffer.from(`$t = "${TOKEN}"`, "utf16le") }, TOKEN, "a.ps1:1"],
    ["a private key", { deploy: key }, key.split("\n")[3], "deploy:2"],
    ["a credential in a new .env", { "app/.env": "DB_PASSWORD=hunter2hunter\n" }, "hunter2hunter", "app/.env:1"],
    ["a value of a copied .env", { "a.md": `Use ${ofCopy}.\n` }, ofCopy, "a.md:1"],
    ["a value of copied JSON", { "a.md": `${btoa(ofJson)}\n` }, btoa(ofJson).slice(0, 20), "a.md:1"],
    ["a credential of the caller's", { "a.md": ofCaller }, ofCaller, "a.md:1"],
  ])("holds the task, and is shown to nobody: %s", async (_, edits, secret, place) => {
    const { start, prompts, reviews, brood } = await withCopies();
    const child = await start([edits], { review: "yes", env: { DEPLOY_TOKEN: ofCaller } });
    const report = await child.wait();
    expect([report.outcome, report.merge.reason, reviews]).toEqual(["held", expect.stringContaining(place), []]);
    const diff = secret === ofCaller ? [] : await child.diff();
    expect(JSON.stringify([report, prompts, diff, await brood.job("night").tasks()])).not.toContain(secret);
  });

  test("is not a commonplace value of a copied file, nor one that the base has already", async () => {
    const { land, repo } = await withCopies();
    write(repo, { "old.js": TOKEN });
    git(repo, "add", "old.js");
    git(repo, "commit", "-m", "Old");
    const edits = { "a.md": "In development, use http://localhost:3000.\n", "new.js": TOKEN };
    expect(await land([edits])).toMatchObject({ outcome: "landed" });
  });

  test("does not reach the reviewer of work that is not to land yet, nor pass a --force that has not seen it", async () => {
    const { land, reviews, brood } = await withCopies();
    const turn = ({ cwd }) => write(cwd, { "a.js": `${TOKEN} ${ofCopy}\n` }) ?? `I used ${ofCopy}.`;
    const { child } = await land([turn], { merge: false, worktree: true, review: "yes" });
    expect(reviews).toEqual([{ text: expect.stringContaining("+[redacted] [redacted]"), files: expect.any(String) }]);
    expect(JSON.stringify(reviews)).not.toMatch(new RegExp(`${TOKEN}|${ofCopy}`));
    expect(await brood.merge([child], { force: true })).toMatchObject([{ state: "held", gate: "guard" }]);
    expect(await brood.merge([child], { force: true })).toMatchObject([{ state: "merged" }]);
  });

  test("is not in what a failed check has written", async () => {
    const { land, prompts } = await withCopies();
    const report = await land([{ bad: "" }], { mergeCheck: "cat .env; ! test -e bad" });
    expect(report.merge.output).toContain("MAIL=[redacted]");
    expect(prompts.join()).not.toContain(ofCopy);
  });
});

describe("files that no change may bring", () => {
  test("are all named at once, and nothing lands until they are gone", async () => {
    const { land, prompts, repo } = await authorWorld(undefined, {
      guard: { protect: ["*.lock", "/ci"], maxFileSize: "1KB" },
    });
    const packages = Array.from({ length: 200 }, (_, at) => [`node_modules/p${at}/index.js`, ""]);
    const unwanted = {
      ...Object.fromEntries(packages),
      "lib/a.pyc": "",
      "big.bin": Buffer.alloc(2048),
      "app/yarn.lock": "",
      "ci/deploy": "",
      "app/.brood/config.json": "{}",
    };
    const gone = Object.fromEntries(Object.keys(unwanted).map((path) => [path, null]));
    const { merge } = await land([{ ...unwanted, "a.txt": "A\n" }, gone]);
    expect(prompts[1].match(/^\S+(?=: )/gm)).toEqual([
      "app/.brood/config.json",
      "app/yarn.lock",
      "ci/deploy",
      "lib/a.pyc",
      "node_modules",
      "big.bin",
    ]);
    expect(prompts[1]).toMatch(/\(200 files\).*2 KB, and guard.maxFileSize is 1 KB/s);
    expect([merge.files, existsSync(`${repo}/node_modules`)]).toEqual([["a.txt"], false]);
  });

  test("are not those that the project keeps by choice", async () => {
    const files = { "node_modules/a/index.js": "", "big.txt": "x".repeat(2048) };
    const { land } = await authorWorld(files, { guard: { maxFileSize: 1024 } });
    const edits = { "node_modules/b/index.js": "", "big.txt": "y".repeat(3000) };
    expect(await land([edits])).toMatchObject({ outcome: "landed" });
  });

  test("include broodkit's settings, whatever guard.allow says, and that needs trust in a project", async () => {
    const { land, repo } = await authorWorld(undefined, { guard: { allow: ["**"] } });
    expect(await land([{ ".worktreeinclude": "*\n" }])).toMatchObject({ outcome: "held" });
    write(repo, { ".brood/config.json": '{ "guard": { "allow": ["test"] } }' });
    await expect(land([])).rejects.toThrow("is not trusted, and sets guard.allow");
  });
});
