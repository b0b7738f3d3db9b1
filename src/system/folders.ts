// Work on a folder that may hold a hundred thousand files. Node would keep a request in memory for each of them.
import type { Output } from "./brief-command.js";
import { runGuarded } from "./guard.js";

/** Removes a folder with all that is in it, if it is there. */
export async function removeFolder(path: string): Promise<void> {
  const { code, stderr } = await run("rm", "-rf", "--", path);
  if (code !== 0) throw new Error(stderr.split("\n")[0] || `${path} could not be removed`);
}

/** Whether anything in a folder was written, added or removed after `reference` was. Folders of these names are left out. In doubt, it was. */
export async function hasNewer(path: string, reference: string, leftOut: string[]): Promise<boolean> {
  const pruning = leftOut.flatMap((name) => ["-name", name, "-prune", "-o"]);
  // A copy may keep an old time of writing. The time of the last change of any kind also moves when a file is linked to.
  const isNewer = ["(", "-newer", reference, "-o", "-cnewer", reference, "-links", "1", ")"];
  const { code, stdout } = await run("find", path, ...pruning, ...isNewer, "-print", "-quit");
  return code !== 0 || stdout !== "";
}

function run(...command: string[]): Promise<Output> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}`.replace(/:$/, "") };
  return runGuarded({ command, cwd: "/", env }, "", new AbortController().signal);
}
