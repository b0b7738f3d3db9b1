import { expect, test } from "vitest";
import type { Child } from "../../../src/lifecycle/records.js";
import { broodCommand, Cli, jsonLines } from "../../support/cli.js";
import { readLog } from "../../support/world.js";

const [esc, ctrlB, ctrlC, ctrlD, up, left] = ["\x1b", "\x02", "\x03", "\x04", "\x1b[A", "\x1b[D"];

/** Runs the command on a pseudo-terminal, and then says how it ended and whether it left the modes as they were. */
const relay = `
import pty, sys
pty.spawn([sys.executable, "-c", """
import subprocess, sys, termios
before = termios.tcgetattr(0)
command = subprocess.Popen(sys.argv[1:])
print("pid", command.pid, flush=True)
print("exit", command.wait(), "restored" if termios.tcgetattr(0) == before else "spoilt")
""", *sys.argv[1:]])`;

function onTerminal(cli: Cli, ...args: string[]) {
  const running = cli.startProgram(["python3", "-c", relay, ...broodCommand, ...args], { env: { NO_COLOR: "1" } });
  let mark = 0;
  /** Resolves once the terminal has received this since the last keys. */
  const sees = (text: string | RegExp) => expect.poll(() => running.output.stdout.slice(mark)).toMatch(text);
  return {
    sees,
    type(keys: string, answer: string | RegExp = "") {
      mark = running.output.stdout.length;
      running.process.stdin?.write(keys);
      return sees(answer);
    },
    kill: (signal: string) => process.kill(Number(/pid (\d+)/.exec(running.output.stdout)?.[1]), signal),
    output: running.output,
    /** What stays on the screen in the end. */
    // biome-ignore lint/suspicious/noControlCharactersInRegex: the terminal's own sequences
    screen: async () => (await running.done).stdout.replace(/\x1b\[\?7l.*?\x1b\[\?7h|\x1b\[[?\d]*\w|\r/gs, ""),
  };
}

function delegate(name: string, background: boolean) {
  return { call: "spawn_agent", args: { prompt: "work", subagent_type: name, name, run_in_background: background } };
}

test("a chat edits, recalls and pastes prompts for one warm process, takes its reports, and can be returned to", async () => {
  const cli = new Cli();
  const log = cli.path("log");
  cli.agents({ a: { log, turns: [{ steps: [{ say: "Heard\x1b[2J" }] }] } });
  const chat = onTerminal(cli, "chat", "--name", "lead");
  await chat.sees("ready");
  await chat.type("junk", "> junk");
  await chat.type(ctrlC, "> \r\n");
  await chat.type(`helo${left}l\r`, /Heard.*ready/s);
  await chat.type(`${up} 世界\r`, /Heard.*ready/s);
  await chat.type(`${esc}[200~one\r\ttwo${ctrlB}${ctrlD}${esc}[201~`, /> one\r\n +two/);
  await chat.type(`${esc}\rthree\r`, /Heard.*ready/s);
  await chat.type(ctrlD);
  expect(await chat.screen()).toMatch(
    /lead \(\w+\) · a\n\n> hello\n\nHeard\n\n> hello 世界\n\nHeard\n\n> one\n> \ttwo\n> three\n\nHeard\n\nReturn with brood chat \w+\.\nexit 0 restored/,
  );
  expect(readLog(log).starts).toHaveLength(1);
  expect(readLog(log).prompts.slice(1)).toEqual(["hello 世界", "one\n\ttwo\nthree"]);
  expect(await cli.json("inbox")).toEqual([]);

  const again = onTerminal(cli, "chat", "lead");
  await again.sees(/> three.*Heard.*ready/s);
  await again.type(`${up}${up}\r`, /Heard.*ready/s);
  await again.type("/exit\r", "exit 0 restored");
  expect(readLog(log).prompts.at(-1)).toBe("hello 世界");
});

test("the prompt stays open while children work: Ctrl-B promotes, Esc spares them, and their reports show once", async () => {
  const cli = new Cli();
  cli.agents({
    lead: {
      turns: [
        { when: "^start", steps: [delegate("first", true), delegate("slow", true), { say: "Started" }] },
        { when: "^more", steps: [delegate("second", false), { say: "Moved" }, { hold: true }] },
        { when: "First result", steps: [{ say: "Woken" }] },
        { steps: [{ say: "Still here" }] },
      ],
    },
    first: [cli.gate("1"), { say: "First result" }],
    second: [cli.gate("2"), { say: "Second result" }],
    slow: [{ hold: true }],
  });
  const chat = onTerminal(cli, "chat");
  await chat.sees("ready");
  await chat.type("start\r", "waiting on first, slow");
  await chat.type("well?\r", "Still here");
  await chat.type("mo", "> mo");
  cli.open("1");
  await chat.sees("Woken");
  await chat.type("re\r", "Ctrl-B background");
  await chat.type(ctrlB, "Moved");
  await chat.type(esc, /Run 1 cancelled.*ready/s);
  cli.open("2");
  await chat.sees("← second (second) completed: Second result");
  await chat.type("and?\r", "Still here");
  await chat.type(ctrlD);
  const screen = await chat.screen();
  expect(screen.match(/\w+ result/g)).toEqual(["First result", "Second result"]);
  expect(screen).toMatch(
    /Still running:\n.*\n.* background .* start\n +└ \w+ +slow +background.*\nReturn with brood chat/,
  );
  expect(await cli.json("ps")).toMatchObject([{ agent: "lead" }, { name: "slow" }]);
});

test("a descendant's permission request is asked inline, and a prompt that is being typed does not answer it", async () => {
  const cli = new Cli().agents({
    lead: { turns: [{ when: "^go", steps: [delegate("kid", true), { say: "Sent" }] }, { steps: [{ say: "Noted" }] }] },
    kid: [{ ask: "npm test", kind: "execute", allowed: [{ say: "I may" }], denied: [{ say: "I may not" }] }],
  });
  const chat = onTerminal(cli, "chat");
  await chat.sees("ready");
  await chat.type("go\r", /kid \(\w+\) asks for\r\n {2}execute: npm test.*Allow\?/s);
  for (const typed of ["a", "an", "any"]) await chat.type(typed.slice(-1), `> ${typed}`);
  await chat.type("\rn", "Noted");
  // An answer that comes before the question could be read is not taken.
  await expect.poll(() => chat.type("\r").then(() => chat.output.stdout), { interval: 100 }).toContain("denied");
  await expect.poll(() => chat.output.stdout).toContain("completed: I may not");
});

test("a line answers a question only if it was begun after the question came up", async () => {
  const cli = new Cli();
  const question = { call: "ask_user", args: { question: "Which?", options: ["Red", "Blue"] }, say: true };
  cli.agents({ lead: { turns: [{ when: "^go", steps: [cli.gate(), question] }, { steps: [{ say: "Noted" }] }] } });
  const chat = onTerminal(cli, "chat");
  await chat.sees("ready");
  await chat.type("go\r", "Esc cancel");
  await chat.type("Also", "> Also");
  cli.open();
  await chat.sees("Your answer?");
  await chat.type(" this\r", "For its next turn: Also this");
  await chat.type("1\r", /answered: Red.*Noted/s);
});

test("a refused prompt ends no chat, and a signal leaves the terminal as it was", async () => {
  const cli = new Cli().agents({ a: [] });
  const signals = { SIGTERM: 0, SIGHUP: -1 };
  const endings = Object.entries(signals).map(async ([signal, code]) => {
    const chat = onTerminal(cli, "chat", "-a", "nobody");
    await chat.sees("ready");
    await chat.type("go\r", /error: .*nobody/);
    chat.kill(signal);
    await chat.sees(`\x1b[?2004lexit ${code} restored`);
  });
  await Promise.all(endings);
});

test("off a terminal each line is a prompt, until a run does not complete", async () => {
  const cli = new Cli().agents({ a: { turns: [{ when: "^die", steps: [{ exit: 1 }] }, { steps: [{ say: "Yes" }] }] } });
  const [result, misused] = await Promise.all([
    cli.start(["chat"], { input: "one\r\n\ntwo\ndie\nnever\n" }).done,
    cli.run("chat", "lead", "-a", "a"),
  ]);
  expect(result).toMatchObject({ code: 1, stdout: "Yes\nYes\n", stderr: expect.stringContaining("Return with") });
  expect(misused).toMatchObject({ code: 2, stderr: expect.stringContaining("--agent is for a new lead") });
});

test("ps --watch redraws the tree on a terminal, and prints each change as JSON", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }] });
  const watch = onTerminal(cli, "ps", "--watch");
  const json = cli.start(["ps", "--watch", "--json"]);
  const states = () => jsonLines<Child>(json.output.stdout).map(({ state }) => state);
  await watch.sees("No live children");
  await cli.background("x");
  await watch.sees(/ x +background/);
  await expect.poll(states).toContain("background");
  cli.open();
  await watch.sees(/background.*No live children/s);
  await watch.type("q", "exit 0 restored");
  await expect.poll(() => states().at(-1)).toBe("completed");
});

test("piped, logs --tree is Markdown in which an agent's text stays inside its quote", async () => {
  const cli = new Cli().agents({ a: [{ tool: "Run ```x```" }, { say: "# Mine\n" }, { say: "```js\x1b[2J" }] });
  await cli.run("run", "--name", "x", "go");
  expect((await cli.run("logs", "x", "--tree")).stdout.replace(/\(\w+\)/, "(ID)").split("\n\n")).toEqual([
    ...["# `x` (ID)", "`a` · completed", "**Prompt**", "> go", "````text\n● Run ```x```\n````"],
    ...["**Agent**", "> # Mine\n> ```js", "**Run 1 completed**", ""],
  ]);
});
