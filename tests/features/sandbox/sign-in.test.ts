import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSupervisor } from "../../../src/index.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { read, write } from "../../support/repository.js";
import { scratch } from "../../support/world.js";

const token = (name: string): string => JSON.stringify({ refreshToken: name });
const until = (condition: string): string => `until ${condition}; do sleep 0.01; done`;
const save = (file: string, text: string): string => `printf %s '${text}' > ${file}.new; mv ${file}.new ${file}`;
const CLAUDE = ".claude/.credentials.json";
const LOCK = ".claude/.oauth_refresh.lock";

/** A user who is signed in with a dummy file. Each script runs in a sandbox, as that agent, from the user's folder. */
async function setUp(dialect: string, file: string, scripts: string[]) {
  const user = scratch();
  write(user, { [file]: token("first"), "project/a.txt": "" });
  vi.stubEnv("HOME", user);
  onTestFinished(() => void vi.unstubAllEnvs());
  const agents = scripts.map((script, at) => {
    const steps = [{ run: ["sh", "-c", `cd; exec 2>/dev/null; ${script}; echo .`], say: true }];
    return [`a${at}`, { ...scriptedAgent({ turns: [{ steps }] }), dialect }];
  });
  const brood = await openSupervisor({ home: join(user, "brood"), agents: Object.fromEntries(agents) });
  onTestFinished(() => brood.close());
  const options = { prompt: "go", cwd: join(user, "project"), sandbox: true, permissions: "approve-all" };
  const run = async (at = 0) => {
    const report = await (await brood.spawn({ ...options, agent: `a${at}` })).wait();
    expect(report, JSON.stringify(report)).toMatchObject({ state: "completed" });
    return report.text.slice(0, -".\n".length);
  };
  const appears = (name: string) => expect.poll(() => existsSync(join(user, name))).toBe(true);
  const renew = (text: string): void => {
    write(user, { new: text });
    renameSync(join(user, "new"), join(user, file));
  };
  return { user, run, appears, renew };
}

test.each([
  ["claude", CLAUDE],
  ["codex", ".codex/auth.json"],
  ["gemini", ".gemini/oauth_creds.json"],
  ["qwen", ".qwen/oauth_creds.json"],
])("a sign-in of %s that is replaced on either side of the sandbox is seen on the other", async (dialect, file) => {
  const script = `touch project/began; ${until(`grep -q second ${file}`)}; ${save(file, token("third"))}; ${until("test -e project/go")}`;
  const { user, run, appears, renew } = await setUp(dialect, file, [script]);
  const running = run();
  await appears("project/began");
  renew(token("second"));
  await expect.poll(() => read(user, file)).toBe(token("third"));
  write(user, { "project/go": "" });
  await running;
  expect(statSync(join(user, file)).mode & 0o777).toBe(0o600);
});

test("Claude's lock is held by one at a time, among the user and the sandboxes", async () => {
  const { user, run, appears, renew } = await setUp("claude", CLAUDE, [
    `mkdir ${LOCK} || touch project/refused; ${until(`mkdir ${LOCK}`)}; cat ${CLAUDE}; touch project/held
    ${until("test -e project/go")}; ${save(CLAUDE, token("third"))}; rmdir ${LOCK}`,
    `mkdir ${LOCK} || echo refused`,
  ]);
  mkdirSync(join(user, LOCK));
  const first = run();
  await appears("project/refused");
  renew(token("second"));
  rmdirSync(join(user, LOCK));
  await appears("project/held");
  await appears(LOCK);
  expect(await run(1)).toBe("refused\n");
  write(user, { "project/go": "" });
  expect(await first).toBe(token("second"));
  expect([read(user, CLAUDE), existsSync(join(user, LOCK))]).toEqual([token("third"), false]);
});

test("a sandbox cannot sign the user out, and leaves neither settings nor its lock", async () => {
  const { user, run } = await setUp("claude", CLAUDE, [
    `${save(CLAUDE, token(""))}; ${until(`grep -q first ${CLAUDE}`)}; rm ${CLAUDE}; ${until(`grep -q first ${CLAUDE}`)}
    echo x > .claude/settings.json && echo settings; touch .claude/hooks/x .claude/other; mkdir ${LOCK}; echo '{' > ${CLAUDE}`,
  ]);
  expect(await run()).toBe("");
  expect(read(user, CLAUDE)).toBe(token("first"));
  expect(readdirSync(join(user, ".claude")).sort()).toEqual([".credentials.json", "projects"]);
});

test("a user who signs out stays so, and another agent's sign-in is hidden", async () => {
  const script = `cat .codex/auth.json; touch project/began; ${until(`! test -e ${CLAUDE}`)}; ${save(CLAUDE, token("late"))}`;
  const { user, run, appears } = await setUp("claude", CLAUDE, [script]);
  write(user, { ".codex/auth.json": token("other") });
  const running = run();
  await appears("project/began");
  rmSync(join(user, CLAUDE));
  expect([await running, existsSync(join(user, CLAUDE))]).toEqual(["", false]);
});
