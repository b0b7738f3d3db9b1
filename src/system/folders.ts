// Work on a folder that may hold a hundred thousand files. Node would keep a request in memory for each of them.
import type { Output } from "./brief-command.js";
import { runGuarded } from "./guard.js";

/** Removes a folder with all that is in it, if it is there. */
export async function removeFolder(path: string): Promise<void> {
  const { code, stderr } = await run("rm", "-rf", "--", path);
  if (code !== 0) throw new Error(stderr.split("\n")[0] || `${path} could not be removed`);
}

/** Whether anything in a folder was written, added or removed after `reference` was. Folders of these names are left out. */
export async function hasNewer(path: string, reference: string, leftOut: string[]): Promise<boolean> {
  const pruning = leftOut.flatMap((name) => ["-name", name, "-prune", "-o"]);
  const { code, stdout } = await run("find", path, ...pruning, "-newer", reference, "-print", "-quit");
  return code === null || stdout !== "";
}

function run(...command: string[]): Promise<Output> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}`.replace(/:$/, "") };
  return runGuarded({ command, cwd: "/", env }, "", new AbortController().signal);
}
