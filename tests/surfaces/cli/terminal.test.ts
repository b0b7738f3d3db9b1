import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { broodCommand, Cli, type Running } from "../../support/cli.js";

/** Node cannot open a pseudo-terminal. The result's stdout is all that the terminal received. */
function onTerminal(cli: Cli, ...args: string[]): Running {
  const relay = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  return cli.startProgram(["python3", "-c", relay, ...broodCommand, ...args], { env: { NO_COLOR: "1" } });
}

/** What stays on the screen: all but the rows that are drawn with wrapping off, to be erased again. */
function scrollback(output: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the terminal's own sequences
  return output.replace(/\x1b\[\?7l[\s\S]*?\x1b\[\?7h|\x1b\[\d+A\x1b\[J|\r/g, "");
}

test("on a terminal the work is streamed, and the final text is shown once and harmless", async () => {
  const cli = new Cli().agents({
    a: [{ think: "Hmm" }, { tool: "Read a.ts" }, { say: "All " }, { say: "\x1b[2Jdone" }],
  });
  const { code, stdout } = await onTerminal(cli, "run", "go").done;
  expect(code).toBe(0);
  expect(scrollback(stdout)).toMatch(/^\w+ · a\nHmm\n\n● Read a.ts\n\nAll done\n\n✓ completed in \d+s\n$/);
});

test.each([
  ["Ctrl-B", "\x02", "background", 0],
  ["Ctrl-C", "\x03", "cancelled", 130],
])("%s leaves the child in the right state", async (_name, key, state, code) => {
  const cli = new Cli().agents({ a: [{ hold: true }] });
  const run = onTerminal(cli, "run", "--name", "x", "go");
  await expect.poll(() => run.output.stdout).toContain("Ctrl-B background");
  run.process.stdin?.write(key);
  expect((await run.done).code).toBe(code);
  expect(await cli.json("show", "x")).toMatchObject([{ state }]);
});

test.each([
  ["y", "I may"],
  ["n", "I may not"],
])("%s answers a descendant's permission request, which says who asks", async (key, said) => {
  const cli = new Cli().agents({
    lead: [{ run: [...broodCommand, "run", "-a", "asker", "--name", "kid", "go"], say: true }],
    asker: [{ ask: "npm test", kind: "execute", allowed: [{ say: "I may" }], denied: [{ say: "I may not" }] }],
  });
  const run = onTerminal(cli, "run", "go");
  await expect.poll(() => run.output.stdout).toContain("Allow? [y/n, a: always, r: deny with a reason]");
  // A key that comes before the question could be read is ignored.
  const pressAndLook = () => {
    run.process.stdin?.write(key);
    return run.output.stdout;
  };
  await expect.poll(pressAndLook, { interval: 100 }).toMatch(/allowed|denied/);
  const screen = scrollback((await run.done).stdout);
  expect(screen).toMatch(/\? kid \(\w+\) asks for\n {2}execute: npm test\n/);
  expect(screen).toContain(`${said}\n`);
});

test.each([
  ["run", ["run", "go"]],
  ["map", ["map", "rows.csv", "--prompt", "{task}"]],
])("%s rings, and takes an option's number, an answer in words and a denial's reason", async (_name, args) => {
  const question = (text: string) => ({
    call: "ask_user",
    args: { question: text, options: ["Red", "Blue"] },
    say: true,
  });
  const steps = [question("Walls?"), question("Door?"), { ask: "paint", kind: "execute" }];
  const cli = new Cli().agents({ a: { turns: [{ when: "denied", steps: [{ echo: true }] }, { steps }] } });
  writeFileSync(cli.path("rows.csv"), "task\ngo\n");
  const run = onTerminal(cli, ...args);
  const after = async (seen: string, keys: string) => {
    await expect.poll(() => run.output.stdout).toContain(seen);
    run.process.stdin?.write(keys);
  };
  await after("2. Blue", "2\r");
  await after("│ Door?", "Any greenn\x7f\r");
  await after('"Always" lets its whole tree execute: exactly paint', "");
  const pressAndLook = () => run.output.stdout.includes("Why not?") || !run.process.stdin?.write("r");
  await expect.poll(pressAndLook, { interval: 100 }).toBe(true);
  await after("Why not?", "\x15It is raining\r");
  expect((await run.done).stdout.split("\x07")).toHaveLength(4);
  const [{ id }] = await cli.json<{ id: string }>("ps", "--all");
  const { stdout } = await cli.run("logs", id);
  expect(stdout).toMatch(/"Walls\?":\s+Blue.*"Door\?":\s+Any green\b.*says why:[\s>]+It is raining/s);
});
