import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../dist/store/sqlite.js";
import { readCheckout } from "./checkout.mjs";
import { readVerdicts } from "./gates.mjs";

const PROMPT = /job-\d+;/g;
/** Work that is to land is resumed by a prompt of its own, which says so and quotes the task. */
const RESUMPTION = /Your last turn was cut off\.[^\n]*\n\nThe task is still this:\n\njob-\d+;/g;
const FRAME = /<brood-report id="([^"]+)"([^>]*)>/g;

/** All that a round left: the store's rows, and what agents and clients recorded on their own. */
export function readEvidence(folder) {
  const log = jsonLines(join(folder, "agents.jsonl"));
  const calls = log.filter(({ called }) => called);
  const heard = log
    .filter(({ method }) => method === "session/prompt")
    .flatMap(({ params }) => params.prompt.map(({ text }) => text))
    .filter((text) => !text.startsWith("<brood-history>"));
  const printed = readdirSync(join(folder, "printed")).flatMap((file) =>
    jsonLines(join(folder, "printed", file)).map((record) => ({ file, record })),
  );
  const reports = printed.filter(({ record }) => record.type === "report");

  return {
    ...readStore(folder),
    gateLog: readFileSync(join(folder, "gates.log"), "utf8"),
    checkout: readCheckout(folder),
    followed: jsonLines(join(folder, "events.jsonl")),
    prompted: heard.map((text) => text.replace(RESUMPTION, "")).flatMap(promptsIn),
    acknowledged: [
      ...printed.flatMap(({ file }) => promptsIn(file)),
      ...calls.flatMap(({ called }) => promptsIn(JSON.stringify(called))),
    ],
    // An agent's own wait may only read a report again, so it does not count as `handed` over.
    sightings: [
      ...heard.flatMap((text) => framesIn(text, true)),
      ...calls.flatMap(({ told }) => framesIn(told, false)),
      ...reports.map(({ file, record }) => ({ ...record, handed: file.includes("caller") })),
    ],
    clients: jsonLines(join(folder, "clients.jsonl")).map((client) => ({
      ...client,
      merge: client.args[0] === "merge" ? printed.find(({ file }) => file === client.file)?.record : undefined,
      reported: client.args[0] === "inbox" ? undefined : reports.find(({ file }) => file === client.file)?.record,
    })),
  };
}

/** By plain SQL, which shares no query with what it checks. */
function readStore(folder) {
  const database = openDatabase(join(folder, "home", "brood.db"));
  database.exec("PRAGMA query_only = ON");
  const all = (sql) => database.prepare(sql).all();
  const bodies = (table) => all(`SELECT body FROM ${table}`).map(({ body }) => JSON.parse(body));
  try {
    return {
      integrity: all("PRAGMA integrity_check")[0].integrity_check,
      children: bodies("children"),
      runs: bodies("runs"),
      verdicts: readVerdicts(database, join(folder, "checkout")),
      items: bodies("items"),
      events: bodies("events ORDER BY seq"),
      messages: all("SELECT * FROM messages ORDER BY child, position").map((row) => ({
        ...row,
        text: JSON.parse(row.text),
        data: JSON.parse(row.data),
      })),
    };
  } finally {
    database.close();
  }
}

/** A line that a kill cut short has no end, and is left out. */
function jsonLines(path) {
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

function promptsIn(text) {
  return text.match(PROMPT) ?? [];
}

function framesIn(text, handed) {
  return [...text.matchAll(FRAME)].map(([, id, rest]) => ({ id, repeated: rest.includes(" repeated="), handed }));
}
