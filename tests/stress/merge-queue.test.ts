import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as gates from "../../scripts/chaos/gates.mjs";
import { openDatabase } from "../../src/store/sqlite.js";
import { connectDaemon, DaemonLost } from "../../src/supervisor/daemon/client.js";
import { Cli } from "../support/cli.js";
import { git, read, repository, write } from "../support/repository.js";

/** VITEST_SEEDS=50 tries the seeds from 1 to 50. */
const SEEDS = Array.from({ length: Number(process.env.VITEST_SEEDS ?? 2) }, (_, at) => at + 1);

/** What a child does besides writing a file of its own. Asked to mend, it undoes none of this. */
const KINDS = {
  fine: "true",
  conflicting: "echo $0 > shared.txt",
  bad: "touch bad-$0",
  left: "touch left-$0",
  right: "touch right-$0",
  inTheWay: "echo $0 > draft.txt",
};
const CHECK = "! ls bad-* && ! { ls left-* && ls right-*; }";

/** The gates of a child's own, and the text that it first writes for them, or at which gate that is spoilt later. */
const TRIALS: { own: string[]; text?: string; late?: string; fixed?: object }[] = [
  { own: [] },
  { own: ["check", "review"] },
  { own: ["check"], text: "unchecked" },
  { own: ["check", "review"], text: "ugly" },
  { own: ["check"], late: "check" },
  // Nothing else is to keep this one out, so that its spoilt text would land if the work were read again.
  { own: ["check", "review"], late: "review", fixed: { kind: "fine", merge: true } },
  { own: ["review"], late: "merge" },
];

/** Each upset comes as soon as the supervisor next starts that git command or gate, so it needs no clock. */
const COMMANDS = ["worktree add", "worktree remove", "commit-tree", "read-tree -m", "read-tree --reset", "update-ref"];
const MOMENTS = [...COMMANDS.map((each) => `git ${each}`), "check began", "review began", "merge began"];
/** A moment may never come, so after this many more bytes of the log any will do. */
const PATIENCE = 4000;
const listOf = <Item>(item: fc.Arbitrary<Item>, length: number) =>
  fc.array(item, { minLength: length, maxLength: length });
const allOf = <Item>(items: Item[]) => fc.shuffledSubarray(items, { minLength: items.length });
const scenario = fc.record({
  drawn: listOf(
    fc.record({ kind: fc.constantFrom("fine", "conflicting", ...Object.keys(KINDS)), merge: fc.boolean() }),
    TRIALS.length,
  ),
  trials: allOf(TRIALS),
  acts: allOf(["kill", "kill", "kill", "commit", "commit", "cancel", "cancel"]),
  moments: listOf(fc.constantFrom(...MOMENTS), 7),
});

test.each(SEEDS)(
  "only what was judged lands and no work is lost, whatever is killed, cancelled or committed meanwhile (seed %i)",
  async (seed) => {
    const [{ drawn, trials, acts, moments }] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
    const children = drawn.map((child, at) => ({ ...child, ...trials[at].fixed }));
    const cli = new Cli();
    // Git and the gates write to the same log.
    const trace = cli.path("trace");
    const check = gates.mergeCheckCommand(trace, CHECK);
    const repo = repository({ "shared.txt": "start\n", "user.txt": "", "notes.txt": "" });
    write(repo, { "notes.txt": "edited", "staged.txt": "staged", "draft.txt": "untracked" });
    git(repo, "add", "staged.txt");
    const uncommitted = () => [
      git(repo, "status", "--short"),
      ...["notes", "staged", "draft"].map((name) => read(repo, `${name}.txt`)),
    ];
    const before = uncommitted();
    write(cli.folder, { trace: "" });
    const turns = children.map(({ kind, merge }, at) => {
      const { text = "good", late } = trials[at];
      const steps = [
        { run: ["sh", "-c", `${KINDS[kind]}; echo ${text} > text-$0; echo $0 > own-$0`, `${at}`] },
        ...(merge ? [cli.gate()] : []),
        ...(late ? [gates.writeLate(trace, late, at)] : []),
        { say: "Done." },
      ];
      return { when: `task-${at}`, steps };
    });
    cli.agents({ writer: { turns: [gates.MENDING, ...turns] }, critic: gates.reviewerScript(trace) });
    const connect = () => connectDaemon({ home: cli.home, cwd: repo, env: { ...cli.env, GIT_TRACE: trace } });
    let daemon = await connect();

    const ids = [];
    for (const [at, { merge }] of children.entries()) {
      const how = merge ? { merge, mergeCheck: check } : { worktree: true };
      const [hasCheck, hasReview] = ["check", "review"].map((gate) => trials[at].own.includes(gate));
      const own = { ...(hasCheck && { check: gates.checkCommand(trace) }), ...(hasReview && { review: "critic" }) };
      const { child } = await daemon.api.spawn({
        prompt: `task-${at}`,
        job: "night",
        background: true,
        ...how,
        ...own,
      });
      ids.push(child.id);
    }
    const workOf = (at, name = "own") => join(cli.home, "worktrees", ids[at], `${name}-${at}`);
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
    const usersCommits = [];
    for (const [at, act] of acts.entries()) {
      const seen = readFileSync(trace).length;
      const isDue = (log = readFileSync(trace)) => log.includes(moments[at], seen) || log.length > seen + PATIENCE;
      while (!isDue() && !(await Promise.race([finished, pause(2)])));
      if (!isDue()) break;
      if (act === "commit") usersCommits.push(await commitAsUser(repo, `${at}`));
      else if (act === "cancel") {
        const live = (await daemon.api.list({})).children;
        if (live.length > 0) await daemon.api.cancel({ id: live[at % live.length].id });
      } else {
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
    }
    const database = openDatabase(join(cli.home, "brood.db"));
    const evidence = {
      branch: gates.readBranch(repo),
      verdicts: gates.readVerdicts(database, repo),
      log: readFileSync(trace, "utf8"),
      gates: Object.fromEntries(ids.map((id, at) => [id, trials[at].own])),
      usersCommits,
    };
    database.close();
    expect([...gates.unjudgedLandings(evidence)]).toEqual([]);
    const trailers = git(repo, "log", "--format=%(trailers:key=Brood-Child)", "main");
    // A late write that came after the change was taken stays in the worktree, unjudged.
    const isSpoilt = (at) => existsSync(workOf(at, "text")) && readFileSync(workOf(at, "text"), "utf8") !== "good\n";
    const landed = ids.filter((id) => trailers.includes(id));
    for (const [at, id] of ids.entries()) {
      expect(readFileSync(landed.includes(id) ? join(repo, `own-${at}`) : workOf(at), "utf8")).toBe(`${at}\n`);
      if (children[at].kind === "fine" && !isSpoilt(at)) expect(landed).toContain(id);
    }
    expect(job.merged).toBe(landed.length);
    expect(uncommitted()).toEqual(before);
    const kept = ids.filter((id, at) => !landed.includes(id) || isSpoilt(at)).sort();
    expect(readdirSync(join(cli.home, "worktrees"))).toEqual([".gitignore", ...kept]);
    const inGit = readdirSync(join(repo, ".git"), { recursive: true, encoding: "utf8" });
    expect(inGit.filter((path) => /\.lock$|scratch-|brood-merge-/.test(path))).toEqual([]);
  },
  300_000,
);

/** As a person would, it tries again while the checkout is locked. */
async function commitAsUser(repo, text) {
  write(repo, { "user.txt": text });
  let said = "";
  await expect
    .poll(() => (said = git(repo, "-c", "core.abbrev=no", "commit", "-m", "Meanwhile", "user.txt")))
    .toContain("Meanwhile");
  return /\w{40}/.exec(said)?.[0];
}
