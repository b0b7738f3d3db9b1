import { existsSync, realpathSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { realPathOf } from "../config/project.js";

/** Where git-crypt and transcrypt keep their keys. They look in a checkout's own git directory, not the shared one. */
const KEY_FOLDERS = ["git-crypt", "crypt"];

/** From the first git directory that has them. A copy, so that a child that locks its checkout locks only that. */
export async function copyKeys(from: string[], to: string): Promise<void> {
  for (const name of KEY_FOLDERS) {
    const keys = from.map((directory) => join(directory, name)).find((folder) => existsSync(folder));
    if (!keys) continue;
    // A link that leads out of them stays a link, since a sandboxed child could aim one at what is hidden from it.
    const real = realpathSync(keys);
    const isOwn = from.some((directory) => real.startsWith(`${realPathOf(directory)}/`));
    await cp(isOwn ? real : keys, join(to, name), { recursive: true });
  }
}
