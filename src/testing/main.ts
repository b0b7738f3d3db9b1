// The scripted agent's process. It reads no command-line flag, so a dialect may add any.
import { appendFileSync } from "node:fs";
import { serve } from "./agent.js";
import { SCRIPT_VARIABLE, type Script } from "./script.js";
import { exit, listen } from "./wire.js";

const source = process.env[SCRIPT_VARIABLE];
if (!source) {
  console.error(`${SCRIPT_VARIABLE} is not set. Start this agent with the command and env from scriptedAgent().`);
  process.exit(2);
}
const script: Script = JSON.parse(source);

if (script.stubborn) {
  process.on("SIGTERM", () => undefined);
  setInterval(() => undefined, 60_000);
}
process.stdin.on("end", hangUp);
process.stdout.on("error", hangUp);
process.stderr.on("error", hangUp);

log({ pid: process.pid, argv: process.argv.slice(2), env: process.env });
listen({ onMessage: log, onCall: serve(script) });

function hangUp(): void {
  if (!script.stubborn) exit(0);
}

function log(entry: object): void {
  if (script.log) appendFileSync(script.log, `${JSON.stringify(entry)}\n`);
}
