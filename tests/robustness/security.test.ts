import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { broodCommand, Cli } from "../support/cli.js";
import { readLog } from "../support/world.js";

const modeOf = (path: string) => statSync(path).mode & 0o7777;

/** A home that exists, with this mode, and a child in mid-turn that was started with no umask at all. */
async function underLooseUmask(mode: number, ...strangers: string[]) {
  const cli = new Cli("home");
  mkdirSync(cli.home);
  chmodSync(cli.home, mode);
  for (const name of strangers) writeFileSync(join(cli.home, name), "");
  cli.agents({ a: [{ hold: true }] });
  const run = [...broodCommand, "run", "--background", "go"];
  return { cli, result: await cli.startProgram(["sh", "-c", 'umask 0; exec "$@"', "sh", ...run]).done };
}

test("a home is closed to other users, whatever the umask", async () => {
  const { cli } = await underLooseUmask(0o777);
  const modes = ["", "brood.db", "daemon", "daemon/socket"].map((name) => modeOf(join(cli.home, name)));
  expect(modes).toEqual([0o700, 0o600, 0o700, 0o600]);
});

test("a home that was opened to others is closed again, whichever of our folders it has", async () => {
  const cli = new Cli("home");
  for (const name of ["results", "sockets", "sign-ins", "unprotected"])
    mkdirSync(join(cli.home, name), { recursive: true });
  chmodSync(cli.home, 0o755);
  await cli.json("ps");
  expect(modeOf(cli.home)).toBe(0o700);
});

test("a project that is given as the home keeps its mode, and what is put into it is private", async () => {
  const { cli, result } = await underLooseUmask(0o755, "README.md");
  expect([result.code, modeOf(cli.home)]).toEqual([0, 0o755]);
  const names = readdirSync(cli.home);
  expect(names).toEqual(expect.arrayContaining(["brood.db", "brood.db-wal", "daemon", "lock", "processes"]));
  expect(names.filter((name) => modeOf(join(cli.home, name)) & 0o077)).toEqual(["README.md", "config.json"]);
});

test("a folder like /tmp is refused as a home, and left as it was", async () => {
  const { cli, result } = await underLooseUmask(0o1777);
  expect(result.stderr).toContain("every user can write to it");
  expect([modeOf(cli.home), readdirSync(cli.home)]).toEqual([0o1777, ["config.json"]]);
});

/** The addresses on which a process listens for TCP, in the kernel's hexadecimal. */
function listenersOf(pid: number): string[] {
  const open = readdirSync(`/proc/${pid}/fd`).map((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return "closed meanwhile";
    }
  });
  return readdirSync(`/proc/${pid}/net`)
    .filter((table) => /^tcp6?$/.test(table))
    .flatMap((table) => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === "0A" && open.includes(`socket:[${row[9]}]`))
    .map((row) => row[1].split(":")[0]);
}

test("the one listener is on loopback, and no token or variable is on a command line or in the home", async () => {
  const cli = new Cli("home");
  mkdirSync(cli.home);
  const log = cli.path("log");
  const steps = [{ call: "list_agents" }, { say: "begun" }, cli.gate(), { providerError: "Usage limit reached" }];
  cli.agents({ a: { dialect: "opencode", log, turns: [{ steps: [...steps, { hold: true }] }] } });
  cli.env.PROVIDER_API_KEY = "a dummy key";
  cli.env.PLAIN = "a plain value";
  const id = await cli.background("x");
  await cli.untilSaid(id, "begun");

  const [{ pid, env }] = readLog(log).starts;
  const token = readLog(log).sent("session/new")[0].mcpServers[0].headers[0].value.replace("Bearer ", "");
  const secrets = [token, env.OPENCODE_SERVER_PASSWORD, env.PROVIDER_API_KEY, env.PLAIN];
  const daemon = await cli.daemonPid();
  expect(listenersOf(daemon)).toEqual(["0100007F"]);
  const commandLines = execFileSync("ps", ["-ww", "-o", "args=", "-p", `${daemon}`, "--ppid", `${daemon},${pid}`]);
  expect(commandLines.toString()).toContain("--hostname 127.0.0.1");
  expect(secrets.filter((secret) => commandLines.includes(secret))).toEqual([]);

  const leaks = () =>
    readdirSync(cli.home, { recursive: true, encoding: "utf8" })
      .map((name) => join(cli.home, name))
      .filter((path) => statSync(path).isFile() && secrets.some((secret) => readFileSync(path).includes(secret)));
  expect(leaks()).toEqual([]);
  cli.open();
  expect((await cli.run("wait", id)).code).toBe(75);
  await cli.run("daemon", "stop");
  expect(leaks()).toEqual([]);
});

const evil = (word: string) => `\x1b]0;title\x07\x1b[31m\x9b2J\r\b\u202e${word}\x1b]52;c;aGk=\x07`;
/** Without colours, only the live view's footer has sequences, and these are all of them. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the terminal's own sequences
const OUR_SEQUENCES = /\x1b\[\?7[lh]|\x1b\[\d+A\x1b\[J|\x1b\[0m|\r\n|\r(?=\x1b)/g;

test("no view passes an agent's escape codes on to a terminal", async () => {
  const cli = new Cli();
  const location = { locations: [{ path: evil("path") }], status: "failed" };
  cli.agents({
    a: {
      models: [evil("model")],
      turns: [
        { when: "errand", steps: [{ say: evil("below") }] },
        {
          steps: [
            { call: "task_create", args: { subject: evil("subject") } },
            { call: "spawn_agent", args: { prompt: evil("errand"), name: evil("name") }, say: true },
            { call: "spawn_agent", args: { prompt: evil("errand") } },
            { call: "send_message", args: { to: "parent", message: evil("message") } },
            { think: evil("thought") },
            { update: { sessionUpdate: "tool_call", toolCallId: "t", title: evil("tool"), ...location } },
            { update: { sessionUpdate: "notice", title: evil("notice") } },
            { plan: [evil("plan")] },
            { ask: evil("request"), kind: "execute" },
            { say: "\x1b" },
            { say: `[2J${evil("text")}` },
            { error: { code: -32603, message: evil("failure") } },
          ],
        },
      ],
    },
  });
  const relay = "import pty, sys; pty.spawn(sys.argv[1:])";
  const onTerminal = (...args: string[]) =>
    cli.startProgram(["python3", "-c", relay, ...broodCommand, ...args], { env: { NO_COLOR: "1" } }).done;
  const views = (...all: string[]) => Promise.all(all.map((args) => onTerminal(...args.split(" "))));

  const running = onTerminal("run", "--team", "--name", "x", "go");
  const { waiting } = await cli.until("x", { waiting: { on: "permission" } });
  const asking = await views("ps", "ps --json", "show x");
  await cli.run("deny", waiting.request);
  const ran = await running;
  const ended = await views(
    "inbox",
    "wait x",
    "wait x --json",
    "show x",
    "ps --all",
    "tasks x",
    "logs x --tree",
    "logs x --json",
  );

  // The one request rings the bell once. Any other would be the agent's.
  ran.stdout = ran.stdout.replace("\x07", "");
  const shown = [ran, ...asking, ...ended].map(({ stdout }) => stdout.replace(OUR_SEQUENCES, "\n")).join("\n");
  expect(shown.match(/.{0,30}(?:[^\P{Cc}\n\t]|\u202e).{0,30}/gu)).toBeNull();
  const words = [
    "model",
    "subject",
    "errand",
    "below",
    "message",
    "thought",
    "tool: path",
    "notice",
    "plan",
    "failure",
  ];
  const request = String.raw`\u001b]0;title\u0007\u001b[31m\u009b2J\u000d\u0008\u202erequest`;
  for (const word of [...words, `asks for\n  execute: ${request}`, "text"]) expect(shown).toContain(word);
});
