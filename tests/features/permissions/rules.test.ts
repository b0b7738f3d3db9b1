import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { allows, parseRule } from "../../../src/features/permissions/rules.js";
import { scratch } from "../../config/scratch.js";

const SEEDED = { seed: 20_261_226, numRuns: 1000 };
const madeOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces) });
const runs = (rule: string, subject: string) => allows([parseRule(rule)], { kind: "execute", subject, paths: [] }, "/");

test.each(["2>&1", ">&2", "1>&2", "2>/dev/null", "> /dev/null 2>&1", "&>/dev/null", "</dev/null", "2>&-"])(
  "a command that is allowed is also allowed with %s",
  (redirection) => {
    expect(runs("execute:npm test*", `npm test -- a ${redirection}`)).toBe(true);
    expect(runs("execute:npm test", `npm test ${redirection}`)).toBe(true);
    expect(runs("execute:npm test", `npm install ${redirection}`)).toBe(false);
  },
);

test.each([
  "> a.txt",
  "2>&1 > a.txt",
  "> a.txt 2>&1",
  ">&a.txt",
  ">&2x",
  ">&2\u00a0",
  ">&3",
  ">/dev/null.txt",
  ">/dev/null/../../a.txt",
  ">/dev/stdout",
  "2>&1 | tee a.txt",
  "2>&1; touch a",
  "2>&1\ntouch a",
  "2>&1 & touch a",
  "$(touch a) 2>&1",
  "\\>&2",
  "&>/dev/null touch a",
])("npm test* does not allow npm test %j", (rest) => {
  expect(runs("execute:npm test*", `npm test ${rest}`)).toBe(false);
});

test.each(["sh", "bash"])("under %s, no command that a pattern allows writes a file or runs another", (shell) => {
  const noise = madeOf(" ", "\t", "\n", "\u00a0", "\\", '"', "'", "#", "&", ">", "2", "x", ";").map((text) =>
    text.slice(0, 2),
  );
  const redirection = fc.constantFrom(" 2>&1", " >&2", " >/dev/null", " &>/dev/null", " 2>&-", " x");
  const tails = fc.sample(fc.array(fc.oneof(noise, redirection), { maxLength: 4 }), { ...SEEDED, numRuns: 5000 });
  const allowed = [...new Set(tails.map((tail) => `true ${tail.join("")}`))].filter(
    (command) => command.includes(">") && runs("execute:true*", command),
  );
  expect(allowed.length).toBeGreaterThan(100);

  // The only other programs that these pieces can name leave a file behind.
  const { root, cwd, write } = scratch();
  for (const name of ["x", "2"]) write(`bin/${name}`, "#!/bin/sh\n: > ran\n", 0o755);
  const script = 'PATH="$0"; for line; do (eval "$line"; wait); done; echo finished > ../end';
  spawnSync(shell, ["-c", script, join(root, "bin"), ...allowed], { cwd, stdio: "ignore" });
  expect([readFileSync(join(cwd, "../end"), "utf8"), readdirSync(cwd)]).toEqual(["finished\n", []]);
});

test("a pattern matches just what the regular expression of the same meaning does", () => {
  const property = fc.property(madeOf("a", "b", ":", "*"), madeOf("a", "b", ":"), (pattern, subject) => {
    const expected = new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(subject);
    expect(runs(`execute:${pattern}`, subject)).toBe(expected);
  });
  fc.assert(property, SEEDED);
});

test("a pattern for files allows a path just when it ends up below the pattern's folder", () => {
  const { cwd } = scratch();
  const property = fc.property(fc.array(fc.constantFrom("lib", "a", ".", ".."), { maxLength: 6 }), (steps) => {
    const path = [...steps, "file"].join("/");
    const allowed = allows([parseRule("edit:lib/*")], { kind: "edit", subject: path, paths: [path] }, cwd);
    expect(allowed).toBe(join(cwd, path).startsWith(`${cwd}/lib/`));
  });
  fc.assert(property, { ...SEEDED, numRuns: 300 });
});
