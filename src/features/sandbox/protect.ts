import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { printable, type Scope } from "../../lifecycle/index.js";
import type { Mount } from "../../system/bubblewrap.js";
import { isInside, realPath } from "../../system/paths.js";

export interface Protected {
  path: string;
  /** What stands there while it is missing, since only what exists can be made read-only. */
  placeholder?: "folder" | { text: string };
}

export interface Aftermath {
  warn(warning: string): void;
  /** Where a file is moved aside to, if not next to where it stood. In a worktree it would be taken for work there. */
  aside?: string;
}

/** The placeholders that exist, and how many sandboxes need each. Removing one would lift its mount in all of them. */
const users = new Map<string, number>();

/**
 * Keeps a sandbox from changing these paths for good. Where no mount can do that, as for a link or a missing file,
 * what it has put there is moved aside when the scope is released.
 */
export function protect(paths: Protected[], writable: string[], scope: Scope, { warn, aside }: Aftermath): Mount[] {
  const isExposed = (path: string): boolean => writable.some((folder) => isInside(path, folder));
  const tell = (text: string): void => warn(printable(text));
  return paths.flatMap(({ path, placeholder }): Mount[] => {
    if (!isExposed(path) || !isExposed(realPath(dirname(path)))) return [];
    if (placeholder) hold(path, placeholder, scope);
    const found = entryAt(path);
    if (!found || found.isSymbolicLink()) scope.defer(restorer(path, tell, aside));
    else if (found.isFile()) scope.defer(watcher(path, tell));
    return fs.existsSync(path) && isExposed(realPath(path)) ? [{ kind: "protected", path: realPath(path) }] : [];
  });
}

function hold(path: string, placeholder: NonNullable<Protected["placeholder"]>, scope: Scope): void {
  if (!entryAt(path)) {
    if (placeholder === "folder") fs.mkdirSync(path, { recursive: true });
    else fs.writeFileSync(path, placeholder.text, { flag: "wx" });
  } else if (!users.has(path)) return;
  users.set(path, (users.get(path) ?? 0) + 1);
  scope.defer(() => {
    const left = (users.get(path) ?? 1) - 1;
    if (left > 0) users.set(path, left);
    else if (users.delete(path) && isUnused(path, placeholder)) fs.rmSync(path, { recursive: true });
  });
}

/** The user may have put something there meanwhile. */
function isUnused(path: string, placeholder: NonNullable<Protected["placeholder"]>): boolean {
  if (placeholder !== "folder") return textAt(path) === placeholder.text;
  return entryAt(path)?.isDirectory() === true && fs.readdirSync(path).length === 0;
}

function restorer(path: string, warn: (text: string) => void, folder = dirname(path)): () => void {
  const target = linkAt(path);
  return () => {
    if (target !== undefined && linkAt(path) === target) return;
    if (entryAt(path)) {
      const aside = join(folder, `${basename(path)}.sandboxed-${randomBytes(3).toString("hex")}`);
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      fs.renameSync(path, aside);
      warn(`${path} appeared during the run, and could run code outside the sandbox. It was moved to ${aside}.`);
    }
    if (target !== undefined) fs.symlinkSync(target, path);
  };
}

/** A file loses its mount when a program outside replaces it, as git does with its config. */
function watcher(path: string, warn: (text: string) => void): () => void {
  const before = textAt(path);
  return () => {
    if (textAt(path) === before) return;
    const risk = "after which the sandbox may not have protected it";
    warn(`${path} was changed from outside during the run, ${risk}. Read it.`);
  };
}

function entryAt(path: string): fs.Stats | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false });
}

function linkAt(path: string): string | undefined {
  return entryAt(path)?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}

function textAt(path: string): string | undefined {
  return entryAt(path)?.isFile() ? fs.readFileSync(path, "utf8") : undefined;
}
