import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { marked } from "marked";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { isCi } from "../../../src/config/ci.js";
import { logProgress } from "../../../src/surfaces/cli/ci/progress.js";
import { StepSummary } from "../../../src/surfaces/cli/ci/step-summary.js";
import { commandFilter } from "../../../src/surfaces/cli/ci/workflow-commands.js";
import { broodCommand, Cli } from "../../support/cli.js";
import { git, repository } from "../../support/repository.js";

const POSING = "::error::a\n  ::add-mask::b\r::warning::c\nsee ##[error]d\nstd::vector";

/** The lines that a runner would obey. */
const commandsIn = (log) =>
  log.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line.replace(/[\u200b\0\u0085]/g, "")));

function stubEnv(env) {
  for (const [name, value] of Object.entries({ BROOD_CHILD_ID: "", ...env })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

async function summaryOf(reports) {
  const file = new Cli().path("summary.md");
  stubEnv({ GITHUB_STEP_SUMMARY: file });
  const summary = new StepSummary();
  for (const report of reports) summary.addReport({ child: "c1", agent: "a", state: "completed", ...report });
  await summary.write();
  return readFileSync(file, "utf8");
}

test("no text is a workflow command, however it is cut into writes, and JSON keeps its value", () => {
  const parts = fc.constantFrom(":", "::", "#", "##", "[", " ", "\t", "\r", "\n", "\u200b", "\0", "\u0085", "\\", "x");
  const writes = fc.array(fc.string({ unit: parts, maxLength: 5 }));
  const holds = (pieces) => {
    expect(commandsIn(pieces.map(commandFilter()).join(""))).toEqual([]);
    expect(JSON.parse(commandFilter()(JSON.stringify(pieces)))).toEqual(pieces);
  };
  fc.assert(fc.property(writes, holds), { numRuns: 2000 });
  expect(["std", "::vector ## [a]"].map(commandFilter()).join("")).toBe("std::vector ## [a]");
});

test("a variable that is empty or false does not mean CI", () => {
  const envs = [
    {},
    { CI: "" },
    { CI: "false" },
    { CI: "0" },
    { CI: "Off" },
    { CI: "1" },
    { CI: "false", GITHUB_ACTIONS: "true" },
  ];
  expect(envs.map((env) => isCi(env))).toEqual([false, false, false, false, false, true, true]);
});

test("progress is logged at once and every half minute, until it is stopped", async () => {
  stubEnv({ CI: "true", TERM: "dumb" });
  vi.useFakeTimers();
  const written = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => {
    vi.useRealTimers();
    written.mockRestore();
  });
  const stop = logProgress(async () => "busy");
  await vi.advanceTimersByTimeAsync(70_000);
  stop();
  await vi.advanceTimersByTimeAsync(70_000);
  expect(written.mock.calls.flat()).toEqual(["[0s] busy\n", "[30s] busy\n", "[1m] busy\n"]);
});

test("in CI a run logs its progress and its text poses as nothing, while a file and a pipe elsewhere stay exact", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: POSING }] });
  const env = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: cli.path("summary.md") };
  const running = cli.start(["run", "--name", "docs", "go"], { env });
  await expect.poll(() => running.output.stderr).toMatch(/^\[\d+s\] docs \(\w+\) is /);
  cli.open();
  const { code, stdout } = await running.done;
  expect([code, commandsIn(stdout)]).toEqual([0, []]);
  expect(stdout).toContain("see ##\\u005berror]d\nstd::vector");
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toMatch(/### brood: 1 completed.*docs.*std::vector/s);

  const [misused, piped, unwritable] = await Promise.all([
    cli.start(["run", `--${POSING}`], { env }).done,
    cli.run("wait", "docs"),
    cli.startProgram(["sh", "-c", '"$@" wait docs > out', "sh", ...broodCommand], {
      env: { ...env, GITHUB_STEP_SUMMARY: cli.folder },
    }).done,
  ]);
  expect([misused.code, commandsIn(misused.stderr)]).toEqual([2, []]);
  expect(piped.stdout).toBe(`${POSING}\n`);
  expect(piped.stderr).not.toContain("[0s]");
  expect(readFileSync(cli.path("out"), "utf8")).toBe(`${POSING}\n`);
  expect(unwritable).toMatchObject({ code: 0, stderr: expect.stringContaining("Cannot write the summary") });
});

test("an agent's text stays text in the summary", async () => {
  const text = "```\n</pre></details>\n\n# Title\r\r![x](http://localhost/x) <img src=x> **bold**";
  const error = { kind: "crashed", message: text };
  const html = marked.parse(await summaryOf([{ text, agent: text, state: "failed", error, warnings: [text] }]));
  expect(html.match(/(?<=<)\w+/g)).toEqual(["h3", "details", "summary", "b", "code", "pre", "pre"]);
});

test("a summary stays within GitHub's limit, and keeps the setbacks", async () => {
  const long = Array.from({ length: 100 }, () => ({ text: "語".repeat(20_000) }));
  const markdown = await summaryOf([...long, { state: "cancelled", text: "the last" }]);
  expect(Buffer.byteLength(markdown)).toBeLessThan(2 ** 20);
  expect(markdown).toMatch(/1 cancelled, 100 completed.*the last.*no room here for the other \d+/s);
});

test("the example workflow pushes a branch with the work, and `merge` adds to the summary", async () => {
  const cli = new Cli().agents({
    opencode: [{ run: ["sh", "-c", "echo work > done-$BROOD_CHILD_ID"] }, { usage: { costUsd: 0.1 } }, { say: POSING }],
  });
  for (const folder of ["bin", "project/.brood"]) mkdirSync(cli.path(folder), { recursive: true });
  const files = {
    "bin/brood": `#!/bin/sh\nexec ${broodCommand.map((word) => `'${word}'`).join(" ")} "$@"\n`,
    "project/plan.md": "- [ ] one\n- [ ] two\n",
    "project/.brood/config.json": '{"merge": {"check": "npm test"}, "worktree": {"setup": "npm ci"}}',
    "project/package.json": '{"scripts": {"test": "true"}}',
    "project/package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}',
    ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(cli.path(name), text, { mode: 0o700 });
  const { steps } = parse(readFileSync("examples/github-workflow.yml", "utf8")).jobs.tasks;
  const script = [
    "git init -q --bare origin; cd project; git init -q -b main; git remote add origin ../origin",
    "git add .; git -c user.name=a -c user.email=a@localhost commit -qm a; git push -q origin main",
    ...steps.flatMap(({ run }) => run ?? []),
    "git -C ../origin ls-tree --name-only night",
    "brood run --worktree --name late go; brood merge late",
  ].join("\n");
  const env = {
    PATH: `${cli.path("bin")}:${cli.env.PATH}`,
    CI: "true",
    BRANCH: "night",
    GITHUB_PATH: cli.path("path"),
    GITHUB_STEP_SUMMARY: cli.path("summary.md"),
  };
  const { code, stdout, stderr } = await cli.startProgram(["bash", "-ec", script], { env }).done;
  expect(code, stderr).toBe(0);
  expect(stdout.match(/^done-/gm)).toHaveLength(2);
  expect(stderr).toMatch(/^\[\d+s\] \d of 2 ended/m);
  expect(commandsIn(stdout + stderr)).toEqual([]);
  const headings = readFileSync(env.GITHUB_STEP_SUMMARY, "utf8").match(/(?<=^### brood: ).*/gm);
  expect(headings).toEqual(["1 completed", "1 merged"]);
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toContain("2 tasks: 2 landed");
});

/** Runs a command in a repository, with an author and a reviewer that cost $0.50 and $2.50 a turn. */
async function night(command: string, report: string, variables = {}) {
  const cli = new Cli().agents({
    author: [{ run: ["sh", "-c", "echo work > done-$BROOD_CHILD_ID"] }, { usage: { costUsd: 0.5 } }, { say: report }],
    critic: [{ usage: { costUsd: 2.5 } }, { say: '{"approved": true, "findings": "None."}' }],
  });
  mkdirSync(cli.path("repo"));
  const repo = repository({ "tasks.txt": "one\ntwo\n" }, cli.path("repo"));
  const env = { GITHUB_STEP_SUMMARY: cli.path("summary.md"), ...variables };
  const script = `cd repo; "$@" ${command} --agent author --review critic --merge; "$@" jobs`;
  const { code, stdout, stderr } = await cli.startProgram(["sh", "-ec", script, "sh", ...broodCommand], { env }).done;
  expect(code, stderr).toBe(0);
  return { stdout, summary: readFileSync(env.GITHUB_STEP_SUMMARY, "utf8"), log: git(repo, "log", "--format=%B") };
}

test.each([
  ["map tasks.txt --prompt {} --job j", "$6.00"],
  ["run go --job j", "$3.00"],
])("the summary of `%s` has the cost that `brood jobs` has, with the reviews", async (command, cost) => {
  const { stdout, summary } = await night(command, "Done.");
  expect(stdout).toContain(cost);
  expect(summary).toContain(`\n\n${cost}\n\n`);
});

test("a secret in a task or a report reaches neither the commit nor the summary, even where a text is cut", async () => {
  const token = `ghp_${"aB3d".repeat(9)}`;
  const report = `${"Used open-sesame-42. ".padEnd(3985, ". ")} ${token} ${"".padEnd(5950, ". ")} ${token}`;
  const { summary, log } = await night(`run 'Use ${token}'`, report, { DEPLOY_TOKEN: "open-sesame-42" });
  for (const text of [summary, log]) {
    expect(text).toContain("Used [redacted].");
    expect(text).not.toMatch(/ghp_|sesame/);
  }
});
test("the example workflow saves all the work when time runs out and a task has edited a workflow", async () => {
  const doing = (when: string, script: string) => ({
    when,
    steps: [{ run: ["sh", "-c", script] }, { usage: { costUsd: 0.1 } }, { say: "Done." }],
  });
  const cli = new Cli();
  const landed = `[ "$(git rev-list --count main..night)" = 1 ] && test -e ${cli.path("edited")}`;
  // The last task waits for the others' work, and then sets off the step's time limit.
  const late = `echo half > late; until ${landed}; do sleep 0.1; done; kill -ALRM "$(cat ${cli.path("timer")})"; sleep 600`;
  const turns = [
    doing("TASK-1", "echo work > one"),
    doing("TASK-2", `echo >> .github/workflows/a.yml; touch ${cli.path("edited")}`),
    doing("TASK-3", late),
    doing("", "true"),
  ];
  cli.agents({ opencode: { turns } });
  for (const folder of ["bin", "project/.github/workflows", "project/.brood"])
    mkdirSync(cli.path(folder), { recursive: true });
  const files = {
    "bin/brood": `#!/bin/sh\necho $PPID > ${cli.path("timer")}\nexec '${broodCommand.join("' '")}' "$@"\n`,
    "bin/npm": "#!/bin/sh\n",
    "project/plan.md": "- [ ] TASK-1\n- [ ] TASK-2\n- [ ] TASK-3\n",
    "project/.brood/config.json": '{"merge": {"check": "true"}, "guard": {"protect": [".github/workflows/**"]}}',
    "project/.github/workflows/a.yml": "name: a\n",
    hook: '#!/bin/sh\n[ -z "$(git rev-list "main..$3" -- .github/workflows)" ]\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(cli.path(name), text, { mode: 0o700 });
  const env = { PATH: `${cli.path("bin")}:${cli.env.PATH}`, BRANCH: "night", GITHUB_PATH: cli.path("path") };
  const shell = (script: string) => cli.startProgram(["bash", "-ec", `cd project\n${script}`], { env }).done;
  await shell(`git init -q -b main; git add .; git -c user.name=a -c user.email=a@localhost commit -qm a
    git clone -q --bare . ../origin; git remote add origin ../origin; cp ../hook ../origin/hooks/update`);

  const { steps } = parse(readFileSync("examples/github-workflow.yml", "utf8")).jobs.tasks;
  const codes: unknown[] = [];
  for (const { run } of steps) if (run) codes.push((await shell(run)).code);
  expect(codes).toEqual([0, 124, 0, 0]);
  expect(steps.slice(-3).map((step) => step.if)).toEqual(Array(3).fill(expect.stringContaining("always()")));
  expect((await shell("git -C ../origin diff --name-only main night")).stdout).toBe("one\nplan.md\n");
  const saved = await shell(`git clone -q ../origin ../morning; cd ../morning
    git fetch -q ../project/${steps.at(-2).with.path} 'refs/heads/*:refs/heads/*'
    git log --format= --name-only --branches --not main | sort -u`);
  expect(saved.stdout).toBe(".github/workflows/a.yml\nlate\none\nplan.md\n");
}, 120_000);
