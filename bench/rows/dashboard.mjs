// How the dashboard fares in Chromium with a long history and many live children.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { findProgram } from "../../dist/config/find-program.js";
import { openDatabase } from "../../dist/store/sqlite.js";
import { atMost, ms } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { median } from "../measure.mjs";
import { placeChains } from "./plan.mjs";

const ENDED = 10_000;
const LIVE = 200;
const AT_WORK = 20;

export async function dashboard(lab) {
  const executablePath = findProgram(process.env.CHROMIUM ?? "chromium", { env: process.env, cwd: process.cwd() });
  if (!executablePath) throw new Error("This benchmark needs `chromium` on PATH, or its path in CHROMIUM.");
  lab.configure({ limits: { concurrency: AT_WORK } });
  await lab.brood("run", "--no-daemon", "hello");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  try {
    return [...(await measure(lab, browser)), await inLab((fresh) => largeJob(fresh, browser))];
  } finally {
    await browser.close();
  }
}

async function measure(lab, browser) {
  const empty = await inLab(async (fresh) => {
    await fresh.brood("run", "--no-daemon", "hello");
    return openings(browser, await (await fresh.daemon()).api.dashboard(), "0 live · 1 ended");
  });
  multiply(join(lab.home, "brood.db"), ENDED - 1);

  const full = await lab.daemon();
  const children = [];
  while (children.length < LIVE) children.push(await full.spawn({ prompt: "hold", background: true }));
  for (const child of children.slice(0, AT_WORK))
    for await (const { kind } of child.messages()) if (kind === "text") break;
  const address = await full.api.dashboard();
  const { first, whole } = await openings(browser, address, `${LIVE} live · ${ENDED} ended`);

  const page = await open(browser, `${address}&page=children`);
  await painted(page, ".tally", "ended");
  const delays = [];
  for (let left = LIVE - 1; left > LIVE - 16; left--) {
    // The page rests after each answer, and this is the delay of an event that finds it waiting.
    await sleep(500);
    const shown = painted(page, ".tally", `${left} live`);
    const [{ endedAt }] = await full.api.cancel({ id: children[left].id });
    delays.push((await shown).at - Date.parse(endedAt));
  }
  return [
    {
      work: `10,000 ended and ${LIVE} live children, ${AT_WORK} of them at work, to the first screen`,
      beside: `one child ${ms(empty.first)}`,
      ...atMost(first, 1000, ms),
    },
    { work: "the same, until the whole history is there", ...atMost(whole, 3000, ms) },
    { work: "the same, from an event to the screen", ...atMost(median(delays), 200, ms) },
  ];
}

async function largeJob(lab, browser) {
  await placeChains(lab, 1000, () => "hold");
  const { api } = await lab.daemon();
  const address = `${await api.dashboard()}&${new URLSearchParams({ job: "plan", project: lab.cwd })}`;
  const times = [];
  for (let round = 0; round < 5; round++) {
    const page = await open(browser, address);
    times.push((await painted(page, ".results", "950 left")).sinceStart);
    await page.close();
  }
  return { work: "a live job of 1,000 tasks, to its page", ...atMost(median(times), 1000, ms) };
}

/** From the start of navigation until the first screen has its content, and until the tally is this. */
async function openings(browser, address, tally) {
  const [firsts, wholes] = [[], []];
  for (let round = 0; round < 5; round++) {
    const page = await open(browser, address);
    const [first, whole] = await Promise.all([painted(page, ".page h2", "needs you"), painted(page, ".tally", tally)]);
    firsts.push(first.sinceStart);
    wholes.push(whole.sinceStart);
    await page.close();
  }
  return { first: median(firsts), whole: median(wholes) };
}

async function open(browser, address) {
  const page = await browser.newPage();
  await page.goto(address, { waitUntil: "commit" });
  return page;
}

/** Resolves once a frame has been drawn in which that element has that text. */
function painted(page, selector, text) {
  return page.evaluate(
    async ([selector, text]) => {
      do await new Promise(requestAnimationFrame);
      while (!document.querySelector(selector)?.textContent.includes(text));
      await new Promise((resolve) => setTimeout(resolve));
      return { sinceStart: performance.now(), at: Date.now() };
    },
    [selector, text],
  );
}

/** Copies every row of a store's one child, under new ids. */
function multiply(path, count) {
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
