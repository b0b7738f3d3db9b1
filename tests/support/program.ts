import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { builtFile } from "../../src/package.js";

/** Runs a program that uses the built library in a process of its own. `shell` comes before it, as in "ulimit -f 9;". */
export async function runProgram(body: string, { flags = [], shell = "" } = {}) {
  const source = `import { openSupervisor, defineAgent } from ${JSON.stringify(pathToFileURL(builtFile("index.js")))};\n${body}`;
  const node = [process.execPath, ...flags, "--input-type=module", "-e", source];
  const program = spawn("/bin/sh", ["-c", `${shell} exec "$@"`, "sh", ...node], { stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(program.stdout),
    text(program.stderr),
    once(program, "exit"),
  ]);
  return { code, signal, stdout, stderr };
}
