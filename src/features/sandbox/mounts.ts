import { existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Mount } from "../../system/bubblewrap.js";
import { isInside, realPath } from "../../system/paths.js";

/**
 * Puts mounts in the order that gives each its effect: the outer first, and at one path the later last. Nothing shows
 * through a hidden folder but the sandbox's own `directory`.
 */
export function arrange(mounts: Mount[], directory: string): Mount[] {
  const covers = mounts.filter(({ kind }) => kind === "hidden-folder").map(({ path }) => path);
  const isCovered = (path: string, by: string): boolean =>
    path !== by && isInside(path, by) && !(isInside(path, directory) && isInside(directory, by));
  const shown = outerFirst(mounts.filter(({ path }) => !covers.some((cover) => isCovered(path, cover))));
  const pins = new Map(shown.flatMap(({ path }) => looseAbove(path, shown)).map((pin) => [pin.path, pin]));
  const all = outerFirst([...shown, ...pins.values()]);
  // Each mount takes time, and one that is read-only within another changes nothing.
  return all.filter((mount, at) => !isReadOnly(mount) || !isReadOnly(mountAround(mount.path, all.slice(0, at))));
}

export function hidden(paths: string[]): Mount[] {
  const real = [...new Set(paths.filter(existsSync).map(realPath))];
  return real.map((path) => ({ kind: statSync(path).isDirectory() ? "hidden-folder" : "hidden-file", path }));
}

/** So is all that no mount covers. */
function isReadOnly(mount: Mount | undefined): boolean {
  return !mount || mount.kind === "read-only" || mount.kind === "protected";
}

function outerFirst(mounts: Mount[]): Mount[] {
  return mounts.toSorted((a, b) => a.path.length - b.path.length);
}

/** The writable folders above a mount. Each could be renamed and made anew without it, unless it is a mount too. */
function looseAbove(path: string, mounts: Mount[]): Mount[] {
  const folder = dirname(path);
  const around = mountAround(folder, mounts);
  if (around?.kind !== "writable" || around.path === folder) return [];
  const from = join(around.from ?? around.path, relative(around.path, folder));
  return [{ kind: "writable", path: folder, from }, ...looseAbove(folder, mounts)];
}

function mountAround(path: string, mounts: Mount[]): Mount | undefined {
  return mounts.findLast((mount) => isInside(path, mount.path));
}
