import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { dial } from "../../src/agents/remote/channel.js";
import { scriptedAgent } from "../../src/testing/index.js";
import { opencode } from "../real-agents/offline/opencode.js";
import { callThenSay, startProvider } from "../real-agents/provider.js";
import { contractScript, driverContract } from "../support/contract.js";
import { commit, git, repository } from "../support/repository.js";
import { scratch } from "../support/world.js";
import { cluster } from "./cluster.js";

const { worker, supervisor, temporal, folder } = cluster();
const shell = (script) => ({ run: ["sh", "-c", script], say: true });
const agents = {
  contract: scriptedAgent(contractScript),
  tasks: scriptedAgent({
    turns: [
      { when: "^where", steps: [shell("echo $WORKER")] },
      { when: "^look", steps: [shell("ls -A; echo secret=$CALLERS_SECRET$TEMPORAL_ADDRESS")] },
      {
        when: "^edit",
        steps: [shell("git log --format=%s; cat built; echo more >> a.txt; echo new > é.txt; rm -f b.txt")],
      },
      {
        when: "^stray",
        steps: [
          shell(
            "git checkout -qb side; git -c user.name=a -c user.email=a@example.com commit -qm Side --allow-empty; git checkout -q -; echo strayed",
          ),
        ],
      },
      { when: "^clash", steps: [shell("echo there > a.txt"), { ask: "a.txt", kind: "edit" }, { say: "Done." }] },
      { when: "^ask", steps: [{ ask: "a.txt", kind: "edit", allowed: [{ say: "allowed" }] }] },
      { when: "^form", steps: [{ elicit: "Which port?", fields: { port: { type: "integer" } } }] },
      { when: "^lead", steps: [{ call: "spawn_agent", args: { prompt: "where", isolation: "remote" }, say: true }] },
    ],
  }),
};
const settings = { worktree: { setup: "echo set up > built; echo secret > 'local [1].conf'" } };
let workers;
beforeAll(async () => {
  workers = [];
  for (const name of ["one", "two"]) workers.push(await worker(name, { queue: "q", agents, settings, concurrency: 3 }));
}, 300_000);

const spawn = (brood, prompt, more) =>
  brood.spawn({ agent: "tasks", remote: "q", prompt, cwd: scratch(), background: true, ...more });

describe("the remote driver", () => {
  driverContract(async (own) => ({
    brood: await supervisor({ agents: own }),
    options: { agent: "contract", remote: "q", cwd: scratch() },
  }));
});

test("outside a repository it gets an empty directory, and neither the caller's environment nor Temporal's", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "private.txt"), "");
  expect((await (await spawn(await supervisor(), "look", { cwd })).wait()).text).toBe("secret=\n");
});

test("a worker runs only its own agents", async () => {
  const brood = await supervisor({ agents: { mine: { command: ["touch", join(folder, "ran")] } } });
  const { error } = await (await spawn(brood, "x", { agent: "mine" })).wait();
  expect(error).toMatchObject({ kind: "launch", message: expect.stringContaining('no agent named "mine"') });
  expect(existsSync(join(folder, "ran"))).toBe(false);
});

test.each(["whole", "shallow"])(
  "code travels by git from a %s clone, and the changes come back to be merged",
  async (depth) => {
    const origin = repository({ ".gitignore": "built\n", "a.txt": "a\n" });
    commit(origin, { "b.txt": "b\n" }, "Add b.txt");
    const cwd = depth === "whole" ? origin : join(scratch(), "clone");
    if (depth === "shallow") git(origin, "clone", "--quiet", "--depth=1", `file://${origin}`, cwd);
    const child = await spawn(await supervisor(), "edit", { cwd });
    const report = await child.wait();
    expect(report.text).toMatch(depth === "whole" ? /^Add b\.txt\n.+\nset up\n$/ : /^Add b\.txt\nset up\n$/);
    await (await child.send("edit again")).wait();
    expect(git(cwd, "show", `${report.worktree.branch}:a.txt`)).toMatch(/^a\nmore\nmore/);

    await child.merge();
    expect(readdirSync(cwd).sort()).toEqual([".git", ".gitignore", "a.txt", "é.txt"]);
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("a\nmore\nmore\n");
    for (const { home } of workers) expect(existsSync(join(home, "workers/1/children", child.id))).toBe(false);
  },
);

test("work that cannot come home is kept on the worker and named, also after a follow-up", async () => {
  const child = await spawn(await supervisor(), "stray", { cwd: repository() });
  expect((await child.wait()).warnings).toEqual([expect.stringContaining("another branch")]);
  const [warning] = (await (await child.send("where")).wait()).warnings;
  expect(git(/in (\S+)\.$/.exec(warning)[1], "log", "-1", "--format=%s", "side")).toContain("Side");
});

test("a permission request rises to a person at home", async () => {
  const brood = await supervisor();
  const child = await spawn(brood, "ask");
  await expect.poll(async () => (await child.show()).waiting?.asks).toBe("edit: a.txt");
  await brood.approve((await child.show()).waiting.request);
  expect((await child.wait()).text).toBe("allowed");
});

test("a remote agent's own question is answered here", async () => {
  const brood = await supervisor();
  const child = await spawn(brood, "form");
  await expect.poll(() => brood.requests()).toMatchObject([{ kind: "question", asks: "Which port?\nport" }]);
  await brood.answer((await brood.requests())[0].id, "80");
  expect(JSON.parse((await child.wait()).text)).toEqual({ action: "accept", content: { port: 80 } });
});

test("remote parents that fill every worker do not starve their remote children", async () => {
  const brood = await supervisor({ promoteAfter: "10m" });
  const leads = await Promise.all(Array.from({ length: 6 }, () => spawn(brood, "lead")));
  for (const lead of leads) expect((await lead.wait()).text).toMatch(/state="completed">\n(one|two)/);
});

test("a cancel ends a remote child within a second, and its words are in no workflow's history", async () => {
  const child = await spawn(await supervisor(), "hold the private prompt", { agent: "contract" });
  for await (const { kind } of child.messages()) if (kind === "text") break;
  const began = performance.now();
  await child.cancel();
  const took = performance.now() - began;
  console.log(`A remote cancel took ${Math.round(took)} ms.`);
  expect(took).toBeLessThan(1000);

  const listed = () =>
    JSON.parse(temporal("workflow", "list", "--output", "json")).map(({ execution }) => execution.workflowId);
  await expect.poll(listed).toContainEqual(expect.stringContaining(child.id));
  const history = temporal(
    "workflow",
    "show",
    "--output",
    "json",
    "--workflow-id",
    listed().find((id) => id.includes(child.id)),
  );
  const payloads = [...history.matchAll(/"data":\s*"([^"]+)"/g)].map(([, data]) => atob(data)).join();
  expect(payloads).toContain("port");
  expect(payloads).not.toMatch(/private prompt|holding|stays at home/);
});

test("a worker lets nobody in without the key of an order", async () => {
  const { signal } = new AbortController();
  await expect(dial({ host: "127.0.0.1", port: workers[0].port }, "00".repeat(32), signal)).rejects.toThrow();
});

test("200 children are spread over the workers, and each is reported once", { timeout: 600_000 }, async () => {
  const brood = await supervisor();
  const cwd = scratch();
  const children = await Promise.all(Array.from({ length: 200 }, () => spawn(brood, "where", { cwd })));
  const reports = [];
  while (reports.length < 200) reports.push(...(await brood.inbox("user", { wait: true })));
  expect(reports.map(({ child }) => child).sort()).toEqual(children.map(({ id }) => id).sort());
  expect(new Set(reports.map(({ text, error }) => error?.message ?? text))).toEqual(new Set(["one\n", "two\n"]));
  expect(await brood.inbox()).toEqual([]);
});

test("real OpenCode edits a repository on a worker, and that is merged at home", async () => {
  const provider = await startProvider(
    callThenSay("edit", { filePath: "a.txt", oldString: "hello", newString: "bye" }, "Finished."),
  );
  const program = fileURLToPath(new URL("../real-agents/node_modules/.bin/opencode", import.meta.url));
  const env = { ...(await opencode(provider)).env, npm_config_offline: "true" };
  const real = await worker("real", { queue: "real", agents: { opencode: { command: [program, "acp"] } }, env });
  const cwd = repository({ "a.txt": "hello\n" });
  const child = await spawn(await supervisor(), "Say bye", {
    agent: "opencode",
    remote: "real",
    cwd,
    allow: ["edit:*.txt"],
  });
  expect(await child.wait()).toMatchObject({ state: "completed", text: "Finished." });
  await child.merge();
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("bye\n");
  real.process.kill("SIGTERM");
  expect(await real.exited).toEqual([0, null]);
});

test("the overhead of a remote child is measured beside a local one", async () => {
  const brood = await supervisor({ agents });
  const cwd = scratch();
  const times = { local: [], remote: [] };
  for (let round = 0; round < 11; round++) {
    for (const [where, taken] of Object.entries(times)) {
      const began = performance.now();
      const child = await spawn(brood, "look", { cwd, remote: where === "remote" ? "q" : undefined });
      expect((await child.wait()).state).toBe("completed");
      taken.push(performance.now() - began);
    }
  }
  const [local, remote] = Object.values(times).map((taken) => Math.round(taken.sort((a, b) => a - b)[5]));
  console.log(`From spawn to report, the median of 11: ${local} ms here, ${remote} ms on a worker.`);
});

test("a child of a SHA-256 repository gets its files, and sends its changes home", async () => {
  const cwd = scratch();
  git(cwd, "init", "--initial-branch=main", "--object-format=sha256");
  commit(cwd, { "a.txt": "a\n" });
  const report = await (await spawn(await supervisor(), "edit", { cwd })).wait();
  expect(report, JSON.stringify(report.error)).toMatchObject({ state: "completed" });
  expect(readFileSync(join(report.worktree.path, "a.txt"), "utf8")).toBe("a\nmore\n");
});

test("a turn whose changes conflict with an edit at home fails, and its work is kept", async () => {
  const [cwd, brood] = [repository(), await supervisor()];
  const child = await spawn(brood, "clash", { cwd, permissions: "approve-reads" });
  await expect.poll(() => brood.requests()).toHaveLength(1);
  const path = /^worktree (.*)/m.exec(git(cwd, "worktree", "list", "--porcelain").split("\n\n")[1])[1];
  writeFileSync(join(path, "a.txt"), "here\n");
  await brood.approve((await brood.requests())[0].id);
  const report = await child.wait();
  expect(report).toMatchObject({ state: "failed", error: { message: expect.stringContaining("conflict") } });
  expect(git(cwd, "show", `${/brood\/[\w-]+/.exec(report.error.message)[0]}:a.txt`)).toBe("there");
});
