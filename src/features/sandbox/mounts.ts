import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Mount } from "../../agents/process/bubblewrap.js";
import { isWithin, realPath } from "./paths.js";

/**
 * Puts mounts in the order that gives each its effect: the outer first, and at one path the later last. Nothing shows
 * through a hidden folder but the sandbox's own `directory`.
 */
export function arrange(mounts: Mount[], directory: string): Mount[] {
  const covers = mounts.filter(({ kind }) => kind === "hidden-folder").map(({ path }) => path);
  const isCovered = (path: string, by: string): boolean =>
    path !== by && isWithin(path, by) && !(isWithin(path, directory) && isWithin(directory, by));
  const shown = outerFirst(mounts.filter(({ path }) => !covers.some((cover) => isCovered(path, cover))));
  const pins = [...new Set(shown.flatMap(({ path }) => looseAbove(path, shown)))];
  const all = outerFirst([...shown, ...pins.map((path): Mount => ({ kind: "writable", path }))]);
  // Each mount takes time, and one that is read-only within another changes nothing.
  return all.filter(({ kind, path }, at) => kind !== "read-only" || mountAround(path, all.slice(0, at))?.kind !== kind);
}

export function hidden(paths: string[]): Mount[] {
  return [...new Set(paths.filter(existsSync).map(realPath))].map((path) => ({
    kind: statSync(path).isDirectory() ? "hidden-folder" : "hidden-file",
    path,
  }));
}

function outerFirst(mounts: Mount[]): Mount[] {
  return mounts.toSorted((a, b) => a.path.length - b.path.length);
}

/** The writable folders above a mount. Each could be renamed and made anew without it, unless it is a mount too. */
function looseAbove(path: string, mounts: Mount[]): string[] {
  const folder = dirname(path);
  const around = mountAround(folder, mounts);
  return around?.kind === "writable" && around.path !== folder ? [folder, ...looseAbove(folder, mounts)] : [];
}

function mountAround(path: string, mounts: Mount[]): Mount | undefined {
  return mounts.findLast((mount) => isWithin(path, mount.path));
}
