import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { connectDaemon, DaemonLost } from "../../src/supervisor/daemon/client.js";
import { Cli } from "../support/cli.js";
import { git, read, repository, write } from "../support/repository.js";

/** VITEST_SEEDS=50 tries the seeds from 1 to 50. */
const SEEDS = Array.from({ length: Number(process.env.VITEST_SEEDS ?? 2) }, (_, at) => at + 1);

/** What a child does besides writing a file of its own. Asked to mend, it only takes out conflict markers. */
const KINDS = {
  fine: "true",
  conflicting: "echo $0 > shared.txt",
  bad: "touch bad-$0",
  left: "touch left-$0",
  right: "touch right-$0",
  inTheWay: "echo $0 > draft.txt",
};
const MEND = "grep -v '^[<=>]' shared.txt > mended; mv mended shared.txt";
const CHECK = "! ls bad-* && ! { ls left-* && ls right-*; }";

/** Each upset comes as soon as the supervisor next starts that git command, so it needs no clock. */
const COMMANDS = ["worktree add", "worktree remove", "commit-tree", "read-tree -m", "read-tree --reset", "update-ref"];
const scenario = fc.record({
  children: fc.array(
    fc.record({ kind: fc.constantFrom("fine", "conflicting", ...Object.keys(KINDS)), merge: fc.boolean() }),
    {
      minLength: 7,
      maxLength: 7,
    },
  ),
  upsets: fc.array(fc.record({ act: fc.constantFrom("kill", "commit"), at: fc.constantFrom(...COMMANDS) }), {
    minLength: 6,
    maxLength: 6,
  }),
});

test.each(SEEDS)(
  "the branch is always green and no work is lost, whatever is killed or committed meanwhile (seed %i)",
  async (seed) => {
    const [{ children, upsets }] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
    const cli = new Cli();
    const [trace, passed] = [cli.path("trace"), cli.path("passed")];
    const check = `${CHECK} && git rev-parse HEAD >> ${passed}`;
    const repo = repository({ "shared.txt": "start\n", "user.txt": "", "notes.txt": "" });
    write(repo, { "notes.txt": "edited", "staged.txt": "staged", "draft.txt": "untracked" });
    git(repo, "add", "staged.txt");
    const uncommitted = () => [
      git(repo, "status", "--short"),
      ...["notes", "staged", "draft"].map((name) => read(repo, `${name}.txt`)),
    ];
    const before = uncommitted();
    write(cli.folder, { trace: "", passed: "" });
    const turns = children.map(({ kind, merge }, at) => ({
      when: `task-${at}`,
      steps: [
        { run: ["sh", "-c", `${KINDS[kind]}; echo $0 > own-$0`, `${at}`] },
        ...(merge ? [cli.gate()] : []),
        { say: "Done." },
      ],
    }));
    cli.agents({
      writer: {
        turns: [{ when: "could not be merged", steps: [{ run: ["sh", "-c", MEND] }, { say: "Mended." }] }, ...turns],
      },
    });
    const connect = () => connectDaemon({ home: cli.home, cwd: repo, env: { ...cli.env, GIT_TRACE: trace } });
    let daemon = await connect();

    const ids = [];
    for (const [at, { merge }] of children.entries()) {
      const how = merge ? { merge, mergeCheck: check } : { worktree: true };
      ids.push((await daemon.api.spawn({ prompt: `task-${at}`, job: "night", background: true, ...how })).child.id);
    }
    const workOf = (at) => join(cli.home, "worktrees", ids[at], `own-${at}`);
    const asked = ids.filter((_, at) => !children[at].merge);
    await expect.poll(() => ids.every((_, at) => existsSync(workOf(at))), { timeout: 120_000 }).toBe(true);
    for (const id of asked) await daemon.api.wait({ id });

    /** Resolves false if the daemon is lost first. A wait brings the environment that a restart has forgotten. */
    const finish = (...calls) =>
      Promise.all([...calls, ...ids.map((id) => daemon.api.wait({ id }))])
        .then(async () => {
          for (let now = await daemon.api.mergeProgress({}); now.lines.length > 0; )
            now = await daemon.api.mergeProgress({ after: now.revision });
          return true;
        })
        .catch((error) => (error instanceof DaemonLost ? false : Promise.reject(error)));
    let finished = finish(daemon.api.merge({ ids: asked, check, resolve: true }));
    cli.open();
    for (const [at, upset] of upsets.entries()) {
      const seen = readFileSync(trace).length;
      const isDue = () => readFileSync(trace).includes(`git ${upset.at}`, seen);
      while (!isDue() && !(await Promise.race([finished, pause(2)])));
      if (!isDue()) break;
      if (upset.act === "commit") await commitAsUser(repo, `${at}`);
      else {
        process.kill(daemon.hello.pid, "SIGKILL");
        await finished;
        daemon = await connect();
        finished = finish();
      }
    }
    expect(await finished).toBe(true);
    // A second caller joins what is under way, and asks again for all else.
    await daemon.api.merge({ ids, check });
    await finish();
    const [job] = await daemon.api.jobs({});
    await daemon.close();
    expect(await cli.run("daemon", "stop")).toMatchObject({ code: 0 });

    for (const step of git(repo, "reflog", "--format=%H %gs", "main").split("\n")) {
      const [commit] = step.split(" ");
      const files = git(repo, "ls-tree", "--name-only", commit);
      expect(/^bad-/m.test(files) || (/^left-/m.test(files) && /^right-/m.test(files)), step).toBe(false);
      expect(git(repo, "show", `${commit}:shared.txt`)).not.toMatch(/^[<=>]/m);
      if (step.includes("brood merge")) expect(readFileSync(passed, "utf8")).toContain(commit);
    }
    const trailers = git(repo, "log", "--format=%(trailers:key=Brood-Child)", "main");
    const landed = ids.filter((id) => trailers.includes(id));
    expect(trailers.match(/Brood-Child/g) ?? []).toHaveLength(landed.length);
    for (const [at, id] of ids.entries()) {
      expect(readFileSync(landed.includes(id) ? join(repo, `own-${at}`) : workOf(at), "utf8")).toBe(`${at}\n`);
      if (children[at].kind === "fine") expect(landed).toContain(id);
    }
    expect(job.merged).toBe(landed.length);
    expect(uncommitted()).toEqual(before);
    const kept = ids.filter((id) => !landed.includes(id)).sort();
    expect(readdirSync(join(cli.home, "worktrees"))).toEqual([".gitignore", ...kept]);
    const inGit = readdirSync(join(repo, ".git"), { recursive: true, encoding: "utf8" });
    expect(inGit.filter((path) => /\.lock$|scratch-|brood-merge-/.test(path))).toEqual([]);
  },
  300_000,
);

/** As a person would, it tries again while the checkout is locked. */
async function commitAsUser(repo, text) {
  write(repo, { "user.txt": text });
  await expect.poll(() => git(repo, "commit", "-m", "Meanwhile", "user.txt")).toContain("Meanwhile");
}
