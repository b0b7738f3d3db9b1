import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** An absolute path with its links followed, as far as it exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** Whether it is that folder or lies below it, going by the words alone. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** For `a/b/c`: `a`, `a/b` and `a/b/c`. */
export function stepsTo(path: string): string[] {
  return path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"));
}
