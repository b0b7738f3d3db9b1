import { appendFileSync, cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readEvidence } from "../../scripts/chaos/evidence.mjs";
import { brokenLaws } from "../../scripts/chaos/laws.mjs";
import { Random } from "../../scripts/chaos/random.mjs";
import { playRound } from "../../scripts/chaos/round.mjs";
import { openDatabase } from "../../src/store/sqlite.js";
import { git, write } from "../support/repository.js";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "brood-laws-")));
const sound = mkdtempSync(join(scratch, "sound-"));

beforeAll(async () => {
  expect(await playRound(sound, new Random("laws"), 0)).toMatchObject({ faults: [], kills: [] });
});
afterAll(() => rmSync(scratch, { recursive: true }));

/** What the checker finds in a copy of the round, once that has been harmed. */
function faultsAfter(harm: (folder: string) => void): string {
  const folder = mkdtempSync(join(scratch, "harmed-"));
  cpSync(sound, folder, { recursive: true });
  harm(folder);
  return brokenLaws(readEvidence(folder)).join("\n");
}

const again = (kind: string) => `
  INSERT INTO messages SELECT child, position + 1000, run, at, kind, opens, text, data FROM messages WHERE kind = '${kind}'`;

test("a round that nobody harmed breaks no law", () => {
  expect(faultsAfter(() => undefined)).toBe("");
});

test.each([
  ["a lost prompt", "DELETE FROM messages WHERE kind = 'prompt'", "was accepted, and is stored 0 times"],
  ["a gap in a chain", "DELETE FROM messages WHERE position = 1", "is broken at message 1"],
  ["a second outcome", again("outcome"), "has 2 outcome messages"],
  ["text after an outcome", again("text"), "has a message after its outcome"],
  ["a report entered twice", again("report"), "stands 2 times in a transcript"],
  ["a lost report", "DELETE FROM items", "has 0 reports"],
  ["a report never delivered", "UPDATE items SET body = json_set(body, '$.state', 'unread')", "is still unread"],
  ["an event that was never stored", "DELETE FROM events WHERE seq = 2", "differ at event 2"],
  [
    "a second end",
    "INSERT INTO events (at, body) SELECT at, body FROM events WHERE body LIKE '%\"ended\"%'",
    "has the events",
  ],
  ["a merge without its event", "DELETE FROM events WHERE body ->> 'type' = 'merge'", "merges have 0 events"],
  ["a changed outcome", "UPDATE runs SET body = json_set(body, '$.outcome.state', 'x')", "was printed otherwise"],
])("the checker finds %s in a store", (_, sql, fault) => {
  const harm = (folder: string) => {
    const database = openDatabase(join(folder, "home", "brood.db"));
    database.exec(sql);
    database.close();
  };
  expect(faultsAfter(harm)).toContain(fault);
});

test("the checker finds a prompt that an agent heard twice", () => {
  const log = readFileSync(join(sound, "agents.jsonl"));
  expect(faultsAfter((folder) => appendFileSync(join(folder, "agents.jsonl"), log))).toContain(
    "reached an agent twice",
  );
});

test.for([
  ["lost work", "was written, and is lost", (top: string) => git(top, "reset", "--soft", "HEAD^")],
  ["a second merge", "merged twice", (top: string) => git(top, "commit", "--only", "--allow-empty", "-C", "HEAD")],
  ["a half merge", "is not whole", (top: string) => git(top, "rm", "-r", "work")],
  ["a lock", "HEAD.lock was left", (top: string) => write(top, { ".git/HEAD.lock": "" })],
] as const)("the checker finds %s in a checkout", ([, fault, harm]) => {
  expect(faultsAfter((folder) => harm(join(folder, "checkout")))).toContain(fault);
});
