import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Api } from "../../../src/supervisor/api.js";
import { retireDaemon } from "../../../src/supervisor/daemon/control.js";
import { Tokens } from "../../../src/surfaces/dashboard/tokens.js";
import { broodCommand, Cli } from "../../support/cli.js";

async function dashboardOf(cli: Cli) {
  const url = new URL((await cli.run("ui")).stdout);
  const authorization = `Bearer ${url.hash.slice("#token=".length)}`;
  const ask = async (method: string, path: string, headers: Record<string, string>, body?: string) => {
    const sent = httpRequest(url.origin, { method, path, headers, agent: false }).end(body);
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  const call = async (method: string, request: unknown, headers: Record<string, string> = {}) => {
    const { status, body } = await ask(
      "POST",
      `/api/${method}`,
      { authorization, ...headers },
      JSON.stringify(request),
    );
    return { status, ...(body && JSON.parse(body)) };
  };
  return { url, ask, call };
}

test("a call needs the token, the daemon's own Host and no other page's Origin", async () => {
  const cli = new Cli();
  const { url, ask, call } = await dashboardOf(cli);
  expect(url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
  expect(await call("list", {}, { origin: url.origin })).toMatchObject({ status: 200, value: { children: [] } });
  expect((await ask("POST", "/api/list", {}, "{}")).status).toBe(401);
  expect((await call("list", {}, { authorization: "Bearer guess" })).status).toBe(401);
  expect((await call("list", {}, { origin: "http://example.invalid" })).status).toBe(403);
  expect((await call("list", {}, { host: `example.invalid:${url.port}` })).status).toBe(403);
  expect((await call("list", "text")).status).toBe(400);
  expect((await ask("GET", "/../brood.cjs", {})).status).toBe(404);
  expect((await ask("GET", "/", {})).headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
  expect(await retireDaemon(cli.home)).toMatchObject({ retiring: false });
});

test("a page starts children in the background, and cannot take their reports", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  const { call } = await dashboardOf(cli);
  expect((await call("spawn", { name: "job", prompt: "go", background: false })).value.foreground).toBe(false);
  await cli.until("job", { state: "completed" });
  for (const method of ["wait", "inbox", "trust", "dashboard"]) expect((await call(method, {})).status).toBe(403);
  const refusal = { status: 403, message: expect.stringContaining("has not failed") };
  expect(await call("send", { id: "job", prompt: "go", afterReset: true })).toMatchObject(refusal);
  expect(await cli.json("inbox")).toMatchObject([{ text: "Done" }]);
});

test("reading backwards gives every message once, also when they are too large for one page", async () => {
  const cli = new Cli().agents({ a: [{ run: [process.execPath, "-p", "'x'.repeat(700000)"], say: true }] });
  for (const command of [["run", "--name"], ["send"], ["send"]]) await cli.run(...command, "job", "go");
  const { call } = await dashboardOf(cli);
  const pages: string[][] = [];
  for (let upTo: number | undefined, more = true; more; ) {
    const { value } = await call("readBack", { id: "job", upTo });
    pages.unshift(value.messages.map(({ id }: { id: string }) => id));
    upTo = value.position - value.messages.length;
    more = value.more;
  }
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.flat()).toEqual((await cli.json("logs", "job")).map(({ id }) => id));
});

test("an agent gets no dashboard, with a process of its own or a shared one", async () => {
  const ui = ["sh", "-c", '"$@" ui 2>&1', "sh", ...broodCommand];
  const cli = new Cli().agents({ a: [{ run: ui, say: true }] });
  for (const flags of [[], ["--share"]]) {
    expect((await cli.run("run", ...flags, "go")).stdout).toMatch(/^error: Only a person opens the dashboard/);
  }
});

test("on a terminal the browser is given a private file, and not the token", async () => {
  const cli = new Cli();
  writeFileSync(cli.path("browser"), '#!/bin/sh\necho "$@" > part && mv part opened\n', { mode: 0o755 });
  const relay = "import pty, sys; pty.spawn(sys.argv[1:])";
  const env = { BROWSER: cli.path("browser") };
  const { stdout } = await cli.startProgram(["python3", "-c", relay, ...broodCommand, "ui"], { env }).done;
  await expect.poll(() => existsSync(cli.path("opened"))).toBe(true);
  const file = readFileSync(cli.path("opened"), "utf8").trim();
  expect(file).toBe(cli.path("daemon/dashboard.html"));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, "utf8")).toContain(`url=${stdout.trim()}"`);
});

test("an address holds the daemon while it is fresh or in use, and still works after a rest", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let visitors = 0;
  const passes = new Tokens(() => {
    visitors++;
    return { api: {} as Api, leave: () => void visitors-- };
  });
  const after = (minutes: number) => {
    vi.advanceTimersByTime(minutes * 60_000);
    return visitors;
  };
  const token = passes.issue({ env: {}, cwd: "/" });
  expect([after(4), after(1)]).toEqual([1, 0]);
  for (let minute = 0; minute < 10; minute++) expect([passes.use(token), after(1)]).toEqual([{}, 1]);
  expect(after(2)).toBe(0);
});
