// What it costs to find and to count in a long history, and to keep the index.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../dist/store/sqlite.js";
import { atMost, mb, ms, times } from "../figures.mjs";
import { here, inLab } from "../lab.mjs";
import { cpuDuring, median, medians, wallOf } from "../measure.mjs";
import { multiply } from "./commands.mjs";

const COMMANDS = {
  "search supervisor": 1.5,
  "search src/parser.ts": 1.5,
  "search the --since 1h": 1.5,
  "ps --state cancelled": 1.5,
  "ps --agent fake --since 10m": 1.5,
  usage: 3,
};

export async function finding(lab) {
  const path = join(lab.home, "brood.db");
  await lab.brood("run", "--no-daemon", "hello");
  multiply(path, 100_000);
  const text = fill(path);
  const { api } = await lab.daemon();
  await lab.brood("run", "Mend src/parser.ts");
  const first = await wallOf(async () => assert.equal((await api.search({ text: "supervisor" })).length, 20));

  for (const filter of [{ state: "cancelled" }, { agent: "fake", since: "10m" }]) {
    const { length } = (await api.list(filter)).children;
    assert.ok(length >= 10 && length <= 30, `${length} children match ${JSON.stringify(filter)}`);
  }

  const contenders = ["ps", ...Object.keys(COMMANDS)].map((line) => [
    line,
    async () => (await lab.brood(...line.split(" "))).wall,
  ]);
  const walls = await medians(5, Object.fromEntries(contenders));
  const index = indexSize(path);
  return [
    ...Object.entries(COMMANDS).map(([line, limit]) => ({
      work: `\`${line}\` with 100,000 ended children, wall time`,
      ours: ms(walls[line]),
      beside: `\`ps\` ${ms(walls.ps)}`,
      ...atMost(walls[line] / walls.ps, limit, times),
    })),
    {
      work: `their index, made in ${ms(first)}, on disk`,
      ours: mb(index),
      beside: `the text ${mb(text)}`,
      ...atMost(index / text, 1, times),
    },
    await inLab(indexing),
  ];
}

/** A search indexes at once what would otherwise be indexed a few seconds after the run. */
async function indexing(lab) {
  const { pid, api, spawn } = await lab.daemon();
  const [streams, indexings] = [[], []];
  for (let round = 0; round < 3; round++) {
    streams.push(await cpuDuring(pid, async () => (await spawn({ prompt: "stream 100000" })).wait()));
    indexings.push(await cpuDuring(pid, () => api.search({ text: "absent" })));
  }
  const [ours, stream] = [median(indexings), median(streams)];
  const work = "indexing 100,000 chunks after their run, CPU";
  return { work, ours: ms(ours), beside: `storing them ${ms(stream)}`, ...atMost(ours / stream, 0.1, times) };
}

/**
 * Spreads the children over five weeks, and cancels twenty. Gives each a ledger row, and 300 characters of the manual
 * as a message, none indexed. Returns the text's size.
 */
function fill(path) {
  const prose = readFileSync(here("../docs/guarantees.md"), "utf8").replace(/[^!-~]+/g, " ");
  const database = openDatabase(path);
  database
    .prepare(`INSERT INTO messages SELECT id, 100, 1, 0, 'text', 1,
              json_quote(CAST(substr(CAST(? AS BLOB), 1 + rowid * 7919 % ${prose.length - 300}, 300) AS TEXT)), NULL FROM children`)
    .run(prose);
  database.exec(`
    UPDATE children SET state = 'cancelled', body = json_set(body, '$.state', 'cancelled') WHERE rowid % 5000 = 0;
    UPDATE runs SET ended_at = ended_at - 30000 * (SELECT rowid FROM children WHERE id = child);
    INSERT OR IGNORE INTO usage SELECT id, 1, 'agent ' || (children.rowid % 4), model, at - children.rowid * 30000,
      project, job, 1000, 100, 0.01 FROM children, (SELECT * FROM usage LIMIT 1);
    REPLACE INTO search_backlog SELECT id, 1, 0 FROM children ORDER BY rowid`);
  const { size } = database.prepare("SELECT sum(octet_length(text)) AS size FROM messages").get();
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  database.close();
  return size / 1e6;
}

function indexSize(path) {
  const database = openDatabase(path);
  const tables = ["search_data", "search_idx", "search_docsize"];
  const sizeOf = (table) => database.prepare("SELECT sum(pgsize) AS size FROM dbstat WHERE name = ?").get(table).size;
  const size = tables.reduce((sum, table) => sum + sizeOf(table), 0);
  database.close();
  return size / 1e6;
}
