import { appendFileSync, cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readEvidence } from "../../scripts/chaos/evidence.mjs";
import { brokenLaws } from "../../scripts/chaos/laws.mjs";
import { Random } from "../../scripts/chaos/random.mjs";
import { playRound } from "../../scripts/chaos/round.mjs";
import { openDatabase } from "../../src/store/sqlite.js";
import { git, read, write } from "../support/repository.js";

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
  ["a landing with no pass", "DELETE FROM verdicts WHERE gate = 'merge'", "no change that has a stored pass"],
  ["a check that was not stored", "DELETE FROM verdicts WHERE gate = 'check'", "has no stored check"],
  ["a review that was not stored", "DELETE FROM verdicts WHERE gate = 'review'", "has no stored review"],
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

test.each([
  ["check", "not what the check saw"],
  ["review", "not what the review saw"],
  ["merge", "the branch's check did not pass"],
])("the checker finds a landing that the %s gate never saw", (gate, fault) => {
  const log = read(sound, "gates.log").replaceAll(`${gate} passed`, "");
  expect(faultsAfter((folder) => write(folder, { "gates.log": log }))).toContain(fault);
});

/** Puts the branch at a new commit, which claims the same child as the last one that landed. */
function moveTo(top: string, ...args: string[]): void {
  const message = git(top, "log", "-1", "--format=%B", "--grep=Brood-Child");
  git(top, "update-ref", "HEAD", git(top, "commit-tree", "-m", message, ...args));
}

test.for([
  ["lost work", "was written, and is lost", (top: string) => git(top, "reset", "--soft", ":/^Start")],
  [
    "a second merge",
    "merged twice",
    (top: string) => git(top, "commit", "--only", "--allow-empty", "-C", ":/Brood-Child"),
  ],
  ["a second parent", "has 2 parents", (top: string) => moveTo(top, "-p", "HEAD", "-p", "HEAD^", "HEAD^{tree}")],
  ["a lost commit of the user's", "The user's commit", (top: string) => moveTo(top, "HEAD^{tree}")],
  ["a half merge", "is not whole", (top: string) => git(top, "rm", "-r", "work")],
  ["a lock", "HEAD.lock was left", (top: string) => write(top, { ".git/HEAD.lock": "" })],
] as const)("the checker finds %s in a checkout", ([, fault, harm]) => {
  expect(faultsAfter((folder) => harm(join(folder, "checkout")))).toContain(fault);
});
