// What a task that lands costs the daemon, as a job gets more rows and as worktrees get more ignored files.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { atMost, mb, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { cpuDuring, peakResidentMemory, timed } from "../measure.mjs";

const AT_ONCE = 8;

export async function growth() {
  const [few, many] = [await inLab((lab) => land(lab, 400)), await inLab((lab) => land(lab, 4000))];
  const rows = "`map --merge` of 4,000 rows";
  return [
    ...beside(rows, many, "400 rows", few),
    { work: `${rows}, the most worktrees at once`, ...atMost(many.worktrees, 4 * AT_ONCE, String) },
    { work: `${rows}, the slowest \`ps --state failed\` meanwhile`, ...atMost(many.ps, 1000, ms) },
  ];
}

export async function ignored() {
  const filled = (count) =>
    inLab((lab) => {
      const stock = join(lab.folder, "stock");
      for (const folder of ["node_modules", "vendor"]) writeFiles(join(stock, folder), count / 2, 500);
      mkdirSync(stock, { recursive: true });
      lab.configure({ worktree: { setup: `cp -Rl ${stock}/. .` } });
      return land(lab, AT_ONCE);
    });
  const [none, many] = [await filled(0), await filled(60_000)];
  return beside("eight rows with 60,000 ignored files each", many, "with none", none);
}

function beside(work, ours, other, theirs) {
  const row = (what, figure, show) => ({
    work: `${work}, the daemon's ${what}`,
    ours: show(ours[figure]),
    beside: `${other} ${show(theirs[figure])}`,
    ...atMost(ours[figure] / theirs[figure], 1.5, times),
  });
  return [row("CPU for a row", "cpu", ms), row("peak memory", "memory", mb)];
}

/** The rows edit a hundred files in turn, so that the repository stays as small as it began. */
async function land(lab, count) {
  writeFiles(join(lab.cwd, "src"), 100, 10);
  writeFileSync(join(lab.cwd, ".gitignore"), "node_modules\nvendor\n");
  writeFileSync(join(lab.folder, "rows.txt"), Array.from({ length: count }, (_, at) => at).join("\n"));
  const identity = "git config user.name Bench; git config user.email bench@localhost";
  await timed(["bash", "-ec", `git init -qb main; ${identity}; git add .; git commit -qm Start`], lab);
  const { pid } = await lab.daemon();
  const terms = ["--merge", "--into", "night", "--merge-check", "true", "--concurrency", `${AT_ONCE}`];

  const most = { worktrees: 0, ps: 0 };
  const cpu = await cpuDuring(pid, async () => {
    const mapping = lab.brood("map", "../rows.txt", "--prompt", "edit {}", "--json", ...terms);
    const folder = join(lab.home, "worktrees");
    while (!(await Promise.race([mapping, sleep(2000)]))) {
      most.worktrees = Math.max(most.worktrees, existsSync(folder) ? readdirSync(folder).length - 1 : 0);
      most.ps = Math.max(most.ps, (await lab.brood("ps", "--state", "failed")).wall);
    }
    assert.equal((await mapping).stdout.match(/"outcome":"landed"/g).length, count);
  });
  return { cpu: cpu / count, memory: peakResidentMemory(pid), ...most };
}

function writeFiles(top, count, folders) {
  for (let n = 0; n < count; n++) {
    mkdirSync(join(top, `${n % folders}`), { recursive: true });
    writeFileSync(join(top, `${n % folders}/${n}.txt`), `File ${n}.\n`);
  }
}
