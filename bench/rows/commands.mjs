// What a command costs, with the daemon up.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { openDatabase } from "../../dist/store/sqlite.js";
import { atMost, besideRelease, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { medians } from "../measure.mjs";

const cpu = (run) => async () => (await run()).cpu;
const wall = (run) => async () => (await run()).wall;

export async function ps(lab) {
  const builds = await lab.withRelease((each) => each.daemon().then(() => cpu(() => each.brood("ps"))));
  const { node, ...both } = await medians(21, { ...builds, node: cpu(() => lab.node("-e", "0")) });
  const { acpx } = await medians(3, { acpx: cpu(() => lab.acpx("sessions", "list", "--local")) });
  return [{ work: "`brood ps`, CPU", beside: `\`node -e 0\` ${ms(node)}, acpx ${ms(acpx)}`, ...besideRelease(both) }];
}

export async function run(lab) {
  const builds = await lab.withRelease((each) => each.daemon().then(() => wall(() => each.brood("run", "hello"))));
  const { bare, ...both } = await medians(21, { ...builds, bare: wall(() => lab.bare("hello")) });
  const { acpx } = await medians(3, { acpx: wall(() => lab.acpx("exec", "hello")) });
  const [work, beside] = ["one-shot `brood run`, wall time", `bare ${ms(bare)}, acpx ${ms(acpx)}`];
  return [{ work, beside, ...besideRelease(both) }];
}

export async function sandbox(lab) {
  execFileSync("git", ["init", "--quiet"], { cwd: lab.cwd, env: lab.env });
  await lab.daemon();
  const { ours, plain } = await medians(21, {
    ours: wall(() => lab.brood("run", "--sandbox", "hello")),
    plain: wall(() => lab.brood("run", "hello")),
  });
  const work = "what `--sandbox` adds to a run, wall time";
  return [{ work, ours: ms(ours), beside: `without it ${ms(plain)}`, ...atMost(ours - plain, 30, ms) }];
}

export function history(full) {
  const commands = { ps: ["ps"], logs: ["logs", "first"], "run --background": ["run", "--background", "hello"] };
  return inLab(async (empty) => {
    await full.brood("run", "--no-daemon", "hello");
    multiply(join(full.home, "brood.db"), 100_000);
    for (const lab of [full, empty]) {
      await lab.daemon();
      await lab.brood("run", "--name", "first", "hello");
    }
    const lines = [];
    for (const [name, args] of Object.entries(commands)) {
      // The wait keeps one contender's agent from running in the other's time.
      const time = (lab) => async () => {
        const { wall, stdout } = await lab.brood(...args);
        if (args[0] === "run") await lab.brood("wait", stdout.trim());
        return wall;
      };
      const { many, few } = await medians(15, { many: time(full), few: time(empty) });
      const work = `\`${name}\` with 100,000 ended children, wall time`;
      lines.push({ work, ours: ms(many), beside: `a new store ${ms(few)}`, ...atMost(many / few, 1.2, times) });
    }
    return lines;
  });
}

/** Copies every row of a store's one child, under new ids. */
export function multiply(path, count) {
  const database = openDatabase(path);
  const [{ id }] = database.prepare("SELECT id FROM children").all();
  database.exec(`CREATE TEMP TABLE copies AS
    WITH RECURSIVE numbers (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
    SELECT printf('%08x', n * 2654435761 % 4294967296) AS copy FROM numbers`);
  for (const table of ["children", "runs", "messages", "items"]) {
    const columns = database.prepare(`PRAGMA table_info(${table})`).all();
    const values = columns.map(({ name }) =>
      table === "items" && name === "id" ? "copy || id" : `replace(${name}, '${id}', copy)`,
    );
    database.exec(`INSERT INTO ${table} SELECT ${values} FROM copies, ${table}`);
  }
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
}
