import { once } from "node:events";
import { abortable } from "../lifecycle/clock.js";
import { Members, type Proof } from "./find-members.js";
import { type StartOptions, spawnMarked } from "./launch.js";
import { sweep } from "./sweep.js";
import { processExists } from "./table.js";

/** A command that is given all its input at once, and whose output is wanted whole. */
export interface BriefCommand extends StartOptions {
  input: string | Uint8Array;
  encoding?: BufferEncoding;
  proof: Proof;
}

/** `code` is null if it was ended. */
export type Output = { code: number | null; stdout: string; stderr: string };

/** An abort ends all that the command started. One that leaves nothing in its process group costs no search. */
export async function runBriefCommand(command: BriefCommand, signal: AbortSignal): Promise<Output> {
  const { input, encoding = "utf8", proof } = command;
  const root = spawnMarked(command, proof.marker, input.length > 0);
  if (root.pid === undefined) throw (await once(root, "error"))[0];
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    root[stream].setEncoding(encoding).on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // If it exits without reading, its code says why.
  if (input.length > 0) root.stdin.on("error", () => undefined).end(input);
  const closed = new Promise<number | null>((resolve) => root.once("close", resolve));
  const exited = new Promise((resolve) => root.once("exit", resolve));
  await Promise.allSettled([abortable(exited, signal)]);
  // Whether its group is left decides only whether to search.
  if (processExists(-root.pid)) await sweep(new Members(proof));
  await Promise.allSettled([abortable(closed, signal)]);
  if (signal.aborted) {
    await sweep(new Members(proof));
    root.kill("SIGKILL");
    for (const pipe of [root.stdout, root.stderr]) pipe.destroy();
  }
  return { code: await closed, ...output };
}
