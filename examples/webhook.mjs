// Forwards requests and reports to a webhook: node webhook.mjs URL [FILE]
// FILE keeps its place in the log. If it dies just after a post, that one is sent again, with the same `seq`.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "broodkit";

const [url, file = "webhook.seq"] = process.argv.slice(2);
if (!URL.canParse(url)) {
  console.error("Usage: node webhook.mjs URL [FILE]");
  process.exit(2);
}

const brood = await connect();
const after = existsSync(file) ? Number(readFileSync(file, "utf8")) : 0;
for await (const event of brood.events({ after })) {
  if (event.type !== "request" && event.type !== "ended") continue;
  while (!(await post(event))) await sleep(1000);
  writeFileSync(`${file}.new`, String(event.seq));
  renameSync(`${file}.new`, file);
}

async function post(event) {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(event),
      signal: AbortSignal.timeout(10_000),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`status ${response.status}`);
    return true;
  } catch (error) {
    console.error(`Event ${event.seq} was not delivered (${error.cause?.code ?? error.message}). Trying again.`);
    return false;
  }
}
