// The files that no change may bring, whatever is in them.
import type { Edit, Git } from "../../../system/git.js";
import { type ChangedFile, isAdded, MOST_READ } from "../../changed-files.js";
import type { Flaw } from "./flaw.js";
import type { PathTest } from "./patterns.js";

/** They decide how every later change is judged. On macOS, any case of these names is the same file. */
const OWN_SETTINGS = /(?:^|\/)\.(?:brood(?:\/|$)|worktreeinclude$)/i;

/** The folders that package managers, compilers and test runners fill. The match ends with that folder. */
const MADE_BY_TOOLS =
  /^(?:.*?\/)?(?:node_modules|bower_components|site-packages|__pycache__|[^/]+\.(?:egg|dist)-info|htmlcov|lcov-report|CMakeFiles|vendor\/bundle|target\/(?:debug|release|classes)|\.(?:venv|tox|nox|eggs|cache|gradle|turbo|next|nuxt|terraform|hypothesis|pnpm-store|nyc_output|dart_tool|(?:pytest|mypy|ruff|parcel|sass)[_-]cache))(?=\/|$)/;
const CACHE_FILE =
  /(?:^|\/)(?:\.coverage|\.DS_Store|\.eslintcache|\.phpunit\.result\.cache|coverage-final\.json)$|\.(?:py[co]|o|class|tsbuildinfo|gcda|gcno)$/;
/** What tests read may look like anything. */
const FIXTURE = /(?:^|\/)(?:_*fixtures?_*|test-?data)\//;

export function isOwnSetting(path: string): boolean {
  return OWN_SETTINGS.test(path);
}

export function protectedFiles(edits: Edit[], isProtected: PathTest): Flaw[] {
  return edits.flatMap(({ path }) => {
    if (isOwnSetting(path)) return { path, what: "no change may touch broodkit's own settings" };
    return isProtected(path) ? { path, what: "no change may touch this, since guard.protect names it" } : [];
  });
}

/** A folder of installed packages is one flaw. One that the base already tracks is the project's own choice. */
export async function madeByTools(git: Git, base: string, edits: Edit[]): Promise<Flaw[]> {
  const counts = new Map<string, number>();
  for (const { path } of edits.filter((edit) => isAdded(edit) && !FIXTURE.test(edit.path))) {
    const place = MADE_BY_TOOLS.exec(path)?.[0] ?? (CACHE_FILE.test(path) ? path : undefined);
    if (place) counts.set(place, (counts.get(place) ?? 0) + 1);
  }
  if (counts.size === 0) return [];
  const places = [...counts.keys()];
  const tracked = new Set((await git.filesIn(base)).map((path) => MADE_BY_TOOLS.exec(path)?.[0]));
  return places
    .filter((path) => !tracked.has(path))
    .map((path) => {
      const files = counts.get(path) === 1 ? "" : ` (${counts.get(path)} files)`;
      return { path, what: `this is installed or a cache${files}; delete it, or have .gitignore name it` };
    });
}

/** A file that was over the limit before may still be edited. */
export function oversizeFiles(files: ChangedFile[], limit: number): Flaw[] {
  return files.flatMap(({ path, size, oldSize, isUnread }) => {
    if (size > limit && oldSize <= limit)
      return { path, what: `it has ${sizeInWords(size)}, and guard.maxFileSize is ${sizeInWords(limit)}` };
    return isUnread ? { path, what: `it cannot be read, since the change has over ${sizeInWords(MOST_READ)}` } : [];
  });
}

function sizeInWords(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "KB", "MB", "GB"][power]}`;
}
