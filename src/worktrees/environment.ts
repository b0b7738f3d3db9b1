// The variables of a command that runs in a worktree, which is to see that worktree and not the user's checkout.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Environment, Scope } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { isInside, realPath } from "../system/paths.js";
import { leasePorts } from "../system/ports.js";
import { editableInstalls } from "./editable-installs.js";

/** These stay as they are, also where the checkout is the user's own folder. */
const KEPT = /^(?:HOME|PWD|OLDPWD|_|BROOD_HOME)$/;

/** Gives the worktree at `path` a PORT, and leads each path below one of the `checkouts` to the same path in it. */
export async function environmentIn(
  path: string,
  checkouts: string[],
  given: Environment,
  scope: Scope,
): Promise<Environment> {
  let env = given;
  for (const top of new Set(checkouts)) env = await redirect(env, top, path);
  return { ...env, PORT: `${await leasePorts(path, scope)}` };
}

async function redirect(env: Environment, top: string, worktree: string): Promise<Environment> {
  /** What only the user's checkout has, such as installed tools, is no part of any change, and stays within reach. */
  async function counterpart(path: string): Promise<string> {
    if (!isInside(path, top) || isInside(path, worktree)) return path;
    const copy = join(worktree, relative(top, path));
    if (existsSync(copy) || !existsSync(path)) return copy;
    const tracked = await Git.in(top, env).with({ GIT_LITERAL_PATHSPECS: "1" }).attempt(["ls-files", "--", path]);
    return tracked.stdout ? copy : path;
  }

  /** An item of a list may be a path, spelt through a link or not, or have one in it, as `-I/project/include` has. */
  async function redirectItem(item: string): Promise<string> {
    const real = item.startsWith("/") && existsSync(item) ? realPath(item) : item;
    // A link in the checkout may lead out of it, as a virtualenv's `python` does.
    const whole = [item, real].find((path) => isInside(path, top));
    if (whole) return counterpart(whole).then((path) => (path === whole ? item : path));
    const [first = "", ...rests] = item.split(top);
    let result = first;
    for (const rest of rests) {
      const [below = ""] = /^[^\s"',;]*/.exec(rest) ?? [];
      const isLongerPath = /\/[\w.-]+$/.test(result);
      result += (isLongerPath ? top + below : await counterpart(top + below)) + rest.slice(below.length);
    }
    return result;
  }

  const redirected = { ...env };
  for (const [name, value] of Object.entries(env)) {
    if (!value?.includes("/") || KEPT.test(name)) continue;
    redirected[name] = (await Promise.all(value.split(":").map(redirectItem))).join(":");
  }
  // Python looks in PYTHONPATH before it looks at what is installed.
  const imported = await Promise.all(editableInstalls(redirected, top).map(counterpart));
  const copies = imported.filter((path) => isInside(path, worktree));
  if (copies.length > 0) redirected.PYTHONPATH = [redirected.PYTHONPATH ?? [], copies].flat().filter(Boolean).join(":");
  return redirected;
}
