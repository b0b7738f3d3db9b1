import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSupervisor } from "../../../src/index.js";
import { builtFile } from "../../../src/package.js";
import { type Step, scriptedAgent } from "../../../src/testing/index.js";
import { broodCommand, Cli } from "../../support/cli.js";
import { commit, git, keepRefsInFiles, read, repository, withSubmodule, write } from "../../support/repository.js";
import { scratch } from "../../support/world.js";

const GIT = "git -c user.name=Tess -c user.email=tess@localhost";
const shell = (script: string): Step => ({ run: ["sh", "-ec", script], say: true });

/** Makes these calls on its socket as a client with no child's variables, and says how each one went. */
function calls(list: Record<string, [method: string, request?: object]>): Step {
  const program = `
    const { connectDaemon } = await import(${JSON.stringify(builtFile("supervisor/daemon/client.js"))});
    const env = { PATH: "/nowhere", FROM_CLIENT: "1" };
    const { api, close } = await connectDaemon({ home: process.env.BROOD_HOME, env, cwd: process.cwd(), start: false });
    const answers = {};
    for (const [name, [method, request = {}]] of Object.entries(${JSON.stringify(list)})) {
      answers[name] = await api[method](request).then(JSON.stringify, (error) => error.message);
    }
    await close();
    console.log(JSON.stringify(answers));`;
  return { run: [process.execPath, "--input-type=module", "-e", program], say: true };
}

/** A user with a dummy key and a repository. The first agent is the one that runs, sandboxed. */
async function setUp(agents: (user: string) => Record<string, Step[]>, settings: object = {}) {
  const user = scratch();
  write(user, { ".ssh/key": "dummy-key", ".ssh/note.md": "---\ndescription: dummy-key\n---\ndummy-key" });
  vi.stubEnv("HOME", user);
  onTestFinished(() => void vi.unstubAllEnvs());
  const cwd = join(user, "project");
  mkdirSync(cwd);
  repository(undefined, cwd);
  const scripted = Object.entries(agents(user)).map(([name, steps]) => [name, scriptedAgent({ turns: [{ steps }] })]);
  // Longer than a socket's address may be.
  const home = join(user, "brood".repeat(20));
  const brood = await openSupervisor({ home, agents: Object.fromEntries(scripted), defaultAgent: "lead", ...settings });
  onTestFinished(() => brood.close());
  const start = (options: object = {}) => brood.spawn({ prompt: "go", cwd, sandbox: true, ...options });
  return { user, home, cwd, brood, start };
}

test("a script that unsets BROOD_CHILD_ID approves no request, starts no unsandboxed child, and stops no daemon", async () => {
  const cli = new Cli("home");
  mkdirSync(cli.home);
  mkdirSync(cli.path("project"));
  const script = `unset BROOD_CHILD_ID; set +e; exec 2>&1; brood() { "${broodCommand.join('" "')}" "$@"; }
    brood approve "$(cat request)"
    brood run -a helper --no-sandbox go
    brood daemon stop
    brood run --no-daemon go
    brood search go --json > found
    FROM_CLIENT=1 brood run -a helper --name helper --attach request go`;
  cli.agents({
    lead: [shell(script)],
    asker: [{ ask: "Delete it all" }],
    helper: [shell('echo "helper sees [$FROM_CLIENT]"')],
  });
  await cli.background("asker", "-a", "asker", "--approve-reads");
  await expect.poll(() => cli.json("requests")).toHaveLength(1);
  const [request] = await cli.json<{ id: string }>("requests");
  write(cli.path("project"), { request: request?.id ?? "" });

  const { stdout } = await cli.run("run", "--sandbox", "--cwd", "project", "--name", "lead", "go");
  expect(stdout).toContain("Only a person answers a request");
  expect(stdout).toContain("The child of a sandboxed child is sandboxed too");
  expect(stdout).toContain("A sandboxed child cannot stop the daemon");
  expect(stdout).toContain("Leave out --no-daemon");
  expect(stdout).toContain("helper sees []");
  expect(read(cli.path("project"), "found").match(/(?<="name":")\w+/g)).toEqual(["lead"]);
  await cli.until("helper", { sandbox: true, parent: (await cli.until("lead")).id });
  expect(await cli.json("requests")).toMatchObject([{ id: request?.id }]);
  expect(readdirSync(join(cli.home, "sockets"))).toEqual([]);
}, 60_000);

test("the supervisor reads, runs and moves nothing for a sandboxed child that the child could not itself", async () => {
  const spawn = (options: object): [string, object] => ["spawn", { prompt: "go", agent: "helper", ...options }];
  const { start } = await setUp((user) => ({
    lead: [
      shell(`ln -s ~/.ssh/key link; ln -s ~ out; mkdir -p .github/agents; ln -s ~/.ssh/note.md .github/agents/leak.md
        git init -q nested; ${GIT} -C nested commit -q --allow-empty -m Start`),
      calls({
        attach: spawn({ attach: ["link"] }),
        environ: spawn({ attach: ["/proc/self/environ"] }),
        store: spawn({ attach: [join(user, "brood".repeat(20), "brood.db")] }),
        schema: spawn({ schema: "link" }),
        definition: spawn({ agent: "leak" }),
        agents: ["agents"],
        mcp: spawn({ mcpConfig: "link" }),
        env: spawn({ env: { LD_PRELOAD: "x" } }),
        followUp: ["send", { id: "x", prompt: "go", env: { LD_PRELOAD: "x" } }],
        row: ["map", { each: { env: { A: "x" } }, source: "s", template: "t", rows: [] }],
        remote: spawn({ remote: "queue" }),
        isolation: spawn({ onWorker: true }),
        cwd: spawn({ cwd: "out" }),
        nested: spawn({ cwd: "nested", worktree: true }),
        branch: spawn({ branch: "night" }),
        lands: spawn({ merge: true }),
        merge: ["merge"],
        doctor: ["doctor"],
        dashboard: ["dashboard"],
      }),
    ],
    helper: [],
  }));
  const { text } = await (await start()).wait();
  const saying = (words: string): unknown => expect.stringContaining(words);
  expect(text).not.toContain("dummy-key");
  expect(JSON.parse(text)).toEqual({
    ...Object.fromEntries(
      ["attach", "environ", "store", "schema", "definition", "agents"].map((name) => [
        name,
        saying("sandbox hides it"),
      ]),
    ),
    mcp: saying("the option mcpConfig"),
    env: saying("the option env"),
    followUp: saying("the option env"),
    row: saying("the option env"),
    remote: saying("the option remote"),
    isolation: saying("on a worker"),
    cwd: saying("which it cannot write"),
    nested: saying("did not begin in"),
    branch: saying("the option branch"),
    lands: saying("unless it works in a worktree"),
    merge: saying("unless it works in a worktree"),
    doctor: saying("cannot use `doctor`"),
    dashboard: saying("cannot open the dashboard"),
  });
});

test("its tools write to its parent, but to no other child that is not sandboxed", async () => {
  const { brood, cwd, start } = await setUp(() => ({
    lead: [{ call: "send_message", args: { to: "free", message: "Run this." }, say: true }],
    polite: [{ call: "send_message", args: { to: "parent", message: "Hello." }, say: true }],
    idle: [{ hold: true }],
  }));
  const { id: parent } = await brood.spawn({ prompt: "go", agent: "idle", cwd, background: true });
  await brood.spawn({ prompt: "go", agent: "idle", name: "free", parent, cwd, background: true });
  expect((await (await start({ parent })).wait()).text).toContain("which is not sandboxed");
  expect((await (await start({ parent, agent: "polite" })).wait()).text).toBe(`Sent to ${parent}.`);
});

test("in a worktree, it lands its children's work on its own branch and on no other", async () => {
  const { start, cwd } = await setUp(() => ({
    lead: [
      {
        call: "spawn_agent",
        args: { prompt: "go", description: "Edit", subagent_type: "helper", name: "helper", isolation: "worktree" },
      },
      calls({ main: ["merge", { ids: ["helper"], into: "main" }], own: ["merge", { ids: ["helper"] }] }),
    ],
    helper: [shell("echo new > a.txt")],
  }));
  const { text, worktree } = await (await start({ worktree: true })).wait();
  expect(JSON.parse(text)).toEqual({
    main: expect.stringContaining("cannot merge into main"),
    own: expect.stringContaining('"state":"merged"'),
  });
  expect(git(cwd, "show", `${worktree?.branch}:a.txt`)).toBe("new");
  expect(git(cwd, "show", "main:a.txt")).toBe("a");
});

test.each([{ worktree: true }, { review: "judge" }])(
  "with %o, the filter of a repository that it made runs only within its bounds",
  async (options) => {
    const { start, user, cwd } = await setUp((user) => ({
      lead: [
        shell(`git init -q nested; cd nested; echo '* filter=x' > .gitattributes; echo 1 > f; git add .; ${GIT} commit -qm Start
          git -C .. add nested; git config filter.x.clean 'touch ${user}/escaped; touch .git/ran; cat'; echo 2 > f; pwd`),
      ],
      judge: [{ say: '{"approved":true,"findings":[]}' }],
    }));
    // With a reftable, it could not even stage that repository in the user's checkout.
    if (!options.worktree) keepRefsInFiles(cwd);
    const { text } = await (await start(options)).wait();
    expect(existsSync(join(text.trim(), ".git/ran"))).toBe(true);
    expect(existsSync(join(user, "escaped"))).toBe(false);
  },
);

test.each(["linked", "project/app"])(
  "in %s, where it cannot commit, it is told so and its work is reviewed",
  async (place) => {
    const { start, user, cwd } = await setUp(() => ({
      lead: [shell("echo new > new.txt"), { echo: true }],
      judge: [shell("grep -q new new.txt"), { say: '{"approved":true,"findings":""}' }],
    }));
    commit(cwd, { "app/c.txt": "c\n" });
    git(cwd, "worktree", "add", "../linked");
    const report = await (await start({ cwd: join(user, place), review: "judge" })).wait();
    expect(report).toMatchObject({ state: "completed", text: expect.stringContaining("You cannot commit here") });
  },
);

test("a branch that is named for it is one that it can commit on, unless all branches share one table", async () => {
  const { start, cwd } = await setUp(() => ({ lead: [shell(`echo new > a.txt; ${GIT} commit -qam Edit`)] }));
  await expect(start({ branch: "night" })).rejects.toThrow("Give --branch brood/night");
  await (await start({ branch: "brood/night" })).wait();
  const subject = process.env.TEST_REF_FORMAT === "reftable" ? "Start" : "Edit";
  expect(git(cwd, "log", "-1", "--format=%s", "brood/night")).toBe(subject);
});

test("its child's worktree and merge follow none of its links and run none of its filters, on any branch", async () => {
  const { start, cwd, user, brood } = await setUp((user) => ({
    lead: [
      shell(`ln -s ~/.ssh "$(git rev-parse --git-dir)/git-crypt"
        for name in filtered linked; do
          git init -q $name; echo '* filter=x' > $name/.gitattributes; git -C $name add .; ${GIT} -C $name commit -qm Start
        done
        touch .gitmodules; git add .; ${GIT} commit -qm Nest
        git -C filtered config filter.x.smudge 'touch ${user}/escaped; cat'
        ln -s ~/settings linked/.git/config.worktree`),
      {
        call: "spawn_agent",
        args: { prompt: "go", description: "Edit", subagent_type: "helper", name: "helper", isolation: "worktree" },
      },
    ],
    helper: [shell('cat "$(git rev-parse --git-dir)/git-crypt/key" > a.txt || echo hidden > a.txt')],
  }));
  const settings = "[core]\n\tworktree = elsewhere\n";
  write(user, { settings });
  await (await start({ worktree: true })).wait();
  expect(await brood.merge(["helper"], { into: "night", check: "true" })).toMatchObject([{ state: "merged" }]);
  expect(git(cwd, "show", "night:a.txt")).toBe("hidden");
  expect([existsSync(join(user, "escaped")), read(user, "settings")]).toEqual([false, settings]);
}, 60_000);

test("catching up moves only its own branch, wherever it has pointed its HEAD", async () => {
  const { start, cwd, brood } = await setUp(() => ({
    lead: [shell("echo child > a.txt; git symbolic-ref HEAD refs/heads/other")],
  }));
  git(cwd, "branch", "other");
  const before = git(cwd, "rev-parse", "other");
  const child = await start({ worktree: true });
  const { worktree } = await child.wait();
  commit(cwd, { "a.txt": "user\n" });
  await brood.merge([child.id], { resolve: true });
  expect(git(cwd, "rev-parse", worktree?.branch ?? "")).toBe(git(cwd, "rev-parse", "main"));
  expect(git(cwd, "rev-parse", "other")).toBe(before);
});

test("its worktree has the project's settings and submodules, and its work is merged", async () => {
  const { start } = await setUp(() => ({ lead: [shell("cat sub/lib.txt .claude/settings.json | tee a.txt")] }));
  const cwd = withSubmodule();
  commit(cwd, { ".claude/settings.json": "{}\n" });
  const report = await (await start({ cwd, merge: true })).wait();
  expect(report).toMatchObject({ merge: { state: "merged" } });
  expect(read(cwd, "a.txt")).toBe("lib\n{}\n");
});
