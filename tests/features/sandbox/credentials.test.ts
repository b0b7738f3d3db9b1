import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { ownVariables } from "../../../src/features/sandbox/agent-variables.js";
import { strictest } from "../../../src/features/sandbox/bounds.js";
import { withoutCredentials } from "../../../src/features/sandbox/credentials.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { Cli } from "../../support/cli.js";
import { read, repository, write } from "../../support/repository.js";
import { scratch } from "../../support/world.js";

const SHELL = {
  AWS_SECRET_ACCESS_KEY: "dummy-aws",
  GITHUB_TOKEN: "dummy-github",
  DATABASE_URL: "postgres://app:dummy-database@localhost/app",
  NPM_TOKEN: "dummy-npm",
  PLAIN: "dummy-plain",
};

test("an agent has only its own credentials and those of sandbox.env, and a setup or a check only the latter", async () => {
  const cli = new Cli("home");
  const seen = (who: string): string =>
    `(env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline) | grep -aoE 'dummy-[a-z]+' | sort -u | xargs > ${cli.path("seen")}/${who}`;
  const steps = [{ run: ["sh", "-c", `${seen("agent")}; echo new > a.txt`] }, { say: "Done." }];
  const agent = scriptedAgent({ turns: [{ steps }] });
  const settings = {
    defaultAgent: "a",
    agents: { a: { ...agent, env: { ...agent.env, ACME_KEY: "dummy-own" } } },
    sandbox: { env: ["NPM_TOKEN"], write: [cli.path("seen")] },
    worktree: { setup: seen("setup") },
    merge: { check: seen("queue") },
  };
  write(cli.home, { "config.json": JSON.stringify(settings) });
  mkdirSync(cli.path("project"));
  repository(undefined, cli.path("project"));
  const args = ["run", "go", "--no-daemon", "--cwd", "project", "--sandbox", "--merge", "--check", seen("check")];
  const { code, stderr } = await cli.start(args, { env: SHELL }).done;
  expect(code, stderr).toBe(0);
  expect(read(cli.path("seen"), "agent")).toBe("dummy-npm dummy-own dummy-plain\n");
  for (const who of ["setup", "check", "queue"]) expect(read(cli.path("seen"), who)).toBe("dummy-npm dummy-plain\n");

  write(cli.folder, { ".brood/config.json": '{"sandbox": {"env": ["GITHUB_TOKEN"]}}' });
  expect((await cli.start(["run", "--no-daemon", "go"]).done).stderr).toContain("sets sandbox.env.");
});

test("a credential is known by its name or its value, and other variables stay", () => {
  const names = `PGPASSWORD MYSQL_PWD STRIPE_KEY AWS_ACCESS_KEY_ID npm_config__authToken DOCKER_AUTH_CONFIG SENTRY_DSN
    GH_PAT DB_PASS BW_SESSION TF_VAR_client_secret GOOGLE_APPLICATION_CREDENTIALS`.split(/\s+/);
  const values = [
    "redis://:dummy@localhost",
    "Server=db;Password=dummy",
    "-Ddb.password=dummy",
    `ghp_${"x".repeat(36)}`,
    "-----BEGIN OPENSSH PRIVATE KEY-----",
    "Authorization: Basic dummy",
  ];
  const plain = {
    PWD: "/work/secret",
    PATH: "/opt/token:/usr/bin",
    GIT_AUTHOR_NAME: "Tess",
    KEYMAP: "us",
    MAX_THINKING_TOKENS: "9000",
    SKIP_AUTH: "true",
    REMOTE: "ssh://git@localhost:22/app",
    GIT_CONFIG_KEY_0: "user.name",
    GIT_CONFIG_VALUE_0: "Tess",
  };
  const env = {
    ...plain,
    ...Object.fromEntries([...names.map((name) => [name, "dummy"]), ...values.map((value, at) => [`V${at}`, value])]),
    GIT_CONFIG_KEY_1: "http.extraHeader",
    GIT_CONFIG_VALUE_1: "AUTHORIZATION: basic dummy",
  };
  const withheld = { GIT_CONFIG_KEY_1: "brood.withheld", GIT_CONFIG_VALUE_1: "brood.withheld" };
  expect(withoutCredentials(env, () => false)).toEqual({ ...plain, ...withheld });
});

const CODEX = `# env_key = "GITHUB_TOKEN"
shell_environment_policy.exclude = ["GITHUB_TOKEN"]
[model_providers.acme]
env_key = "ACME_KEY"`;
const BEDROCK = ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"];

test.each([
  ["generic", {}, {}, []],
  [
    "claude",
    {},
    { ".claude/settings.json": '{"permissions":{"deny":["Bash(echo $ACME_KEY)"]}}' },
    ["ANTHROPIC_API_KEY"],
  ],
  ["claude", { CLAUDE_CODE_USE_BEDROCK: "1" }, {}, BEDROCK],
  ["claude", {}, { ".claude/settings.json": '{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}' }, BEDROCK],
  ["codex", {}, { ".codex/config.toml": CODEX }, ["OPENAI_API_KEY", "ACME_KEY"]],
  ["copilot", {}, {}, ["GITHUB_TOKEN"]],
  ["copilot", { COPILOT_GITHUB_TOKEN: "dummy" }, {}, []],
  ["gemini", {}, { ".gemini/settings.json": '{"mcpServers":{"a":{"env":{"K":"$ACME_KEY"}}}}' }, ["ACME_KEY"]],
  [
    "opencode",
    { OPENCODE_CONFIG_CONTENT: '"{env:ACME_KEY}"' },
    {},
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ACME_KEY"],
  ],
  ["qwen", {}, { ".qwen/settings.json": '{"envKey":"ACME_KEY"}' }, ["OPENAI_API_KEY", "ACME_KEY"]],
] as const)("the credentials of %s with %o and %o are %o", (dialect, env, files, own) => {
  const HOME = scratch();
  write(HOME, files);
  const isOwn = ownVariables({ dialect, fetched: false, reads: [], variables: [] }, { ...env, HOME });
  expect([...BEDROCK, "OPENAI_API_KEY", "GITHUB_TOKEN", "ACME_KEY"].filter(isOwn)).toEqual(own);
});

test("the work of several children is checked with only the credentials that all of them had", () => {
  const bounds = (env?: string[]) => ({ write: [], hide: [], env });
  expect(strictest([bounds(["A", "B"]), bounds(["B"])]).env).toEqual(["B"]);
  expect(strictest([bounds(["A"]), bounds()]).env).toEqual([]);
});
