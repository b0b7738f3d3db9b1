import { randomBytes, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, printable, type Scope } from "../../lifecycle/index.js";
import type { Mount } from "../../system/bubblewrap.js";
import { entryAt } from "../../system/no-follow.js";
import { isInside, realPath } from "../../system/paths.js";

export interface Protected {
  path: string;
  /** What stands there while it is missing, since only what exists can be made read-only. */
  placeholder?: "folder" | { text: string };
}

export interface Aftermath {
  home: string;
  warn(warning: string): void;
  /** Where a file is moved aside to, if not next to where it stood. In a worktree it would be taken for work there. */
  aside?: string;
}

/** A path that no mount holds, and the link that belongs there, if any. */
interface Unheld {
  path: string;
  link?: string;
  aside?: string;
}

/** In the home. It has a file for each sandbox in a worktree, which lists what is to be put back there. */
const RECORDS = "unprotected";

/** The placeholders that exist, and how many sandboxes need each. Removing one would lift its mount in all of them. */
const users = new Map<string, number>();

/**
 * Keeps a sandbox from changing these paths for good. Where no mount can do that, as for a link or a missing file,
 * what it has put there is moved aside when the scope is released.
 */
export function protect(paths: Protected[], writable: string[], scope: Scope, aftermath: Aftermath): Mount[] {
  const { home, warn, aside } = aftermath;
  const isExposed = (path: string): boolean => writable.some((folder) => isInside(path, folder));
  const tell = (text: string): void => warn(printable(text));
  const unheld: Unheld[] = [];
  const record = join(home, RECORDS, `${randomUUID()}.json`);
  if (aside) scope.defer(() => fs.rmSync(record, { force: true }));
  const mounts = paths.flatMap(({ path, placeholder }): Mount[] => {
    if (!isExposed(path) || !isExposed(realPath(dirname(path)))) return [];
    if (placeholder) hold(path, placeholder, scope);
    const found = entryAt(path);
    if (!found || found.isSymbolicLink()) unheld.push({ path, link: linkAt(path), aside });
    else if (found.isFile()) scope.defer(watcher(path, tell));
    return fs.existsSync(path) && isExposed(realPath(path)) ? [{ kind: "protected", path: realPath(path) }] : [];
  });
  for (const each of unheld) scope.defer(() => restore(each, tell));
  if (aside) {
    fs.mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${record}.new`, JSON.stringify(unheld));
    fs.renameSync(`${record}.new`, record);
  }
  return mounts;
}

/** Does in worktrees what a supervisor that was killed could not, before anything there is taken for work. */
export function restoreAfterCrash(home: string): void {
  const folder = join(home, RECORDS);
  if (!fs.existsSync(folder)) return;
  const warn = (text: string): void => process.emitWarning(printable(text));
  for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".json"))) {
    try {
      const unheld: Unheld[] = JSON.parse(fs.readFileSync(join(folder, name), "utf8"));
      for (const each of unheld) if (realPath(dirname(each.path)) === dirname(each.path)) restore(each, warn);
    } catch (error) {
      warn(`Cannot tidy up after a sandbox: ${messageOf(error)}`);
    }
  }
  fs.rmSync(folder, { recursive: true });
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

function restore({ path, link, aside: folder = dirname(path) }: Unheld, warn: (text: string) => void): void {
  if (link !== undefined && linkAt(path) === link) return;
  if (entryAt(path)) {
    const aside = join(folder, `${basename(path)}.sandboxed-${randomBytes(3).toString("hex")}`);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.renameSync(path, aside);
    warn(`${path} appeared during the run, and could run code outside the sandbox. It was moved to ${aside}.`);
  }
  if (link !== undefined) fs.symlinkSync(link, path);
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

function linkAt(path: string): string | undefined {
  return entryAt(path)?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}

function textAt(path: string): string | undefined {
  return entryAt(path)?.isFile() ? fs.readFileSync(path, "utf8") : undefined;
}
