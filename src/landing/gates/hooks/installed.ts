// Which git hooks a project has, and which of its files decide what they do.
import { accessSync, constants, existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { fields, type Git } from "../../../system/git.js";
import { readIfFile } from "../../../system/no-follow.js";
import { isInside, realPath } from "../../../system/paths.js";

const EVENTS = ["pre-commit", "commit-msg"] as const;

export type HookEvent = (typeof EVENTS)[number];

export interface InstalledHooks {
  events: HookEvent[];
  /** The folder of the hooks, from the top, if it lies in the checkout. Each worktree then needs its own. */
  folder?: string;
  /** Whether a file is a hook, a script that a hook names, or the settings of a program that manages hooks. */
  isOfHooks(path: string): boolean;
}

/** Of pre-commit, lefthook, husky, overcommit, lint-staged and commitlint. */
const SETTINGS =
  /(?:^|\/)(?:\.pre-commit-config\.ya?ml|\.?lefthook[\w.-]*|\.(?:husky|lefthook)\/.*|\.overcommit\.yml|\.(?:husky|lintstaged|commitlint|gitlint)(?:rc)?[\w.]*|(?:husky|lint-staged|commitlint)\.config\.\w+)$/;

/** The hooks that `git commit` would run in the user's checkout at `top`. */
export async function installedHooks(git: Git, top: string, repository: string): Promise<InstalledHooks> {
  const query = ["config", "-z", "--type=path", "--get-regexp", "^core\\.hookspath$|^hook\\..*\\.event$"];
  const settings = fields(await git.askTogether(query)).map((setting) => setting.split("\n"));
  // The last one is broodkit's own, which keeps hooks out of its commands.
  const [, given] = settings.filter(([name]) => name === "core.hookspath").at(-2) ?? [];
  const place = given ? resolve(top, given) : join(repository, "hooks");
  // Husky has a stub for every hook in .husky/_, which runs the script of that name beside it, if there is one.
  const scripts = place.replace(/(?<=\/\.husky)\/_$/, "");
  const isInstalled = (event: string): boolean =>
    (isExecutable(join(place, event)) && existsSync(join(scripts, event))) ||
    settings.some(([, value]) => value === event);

  const events = EVENTS.filter(isInstalled);
  const folder = given && !isAbsolute(given) && isInside(place, top) ? place.slice(top.length + 1) : undefined;
  const words = new Set(
    events.flatMap((event) => readIfFile(realPath(join(scripts, event)))?.match(/[\w./-]+/g) ?? []),
  );
  const isScript = (path: string): boolean =>
    /(?:\.(?:sh|bash)|(?:^|\/)(?:scripts?|bin|tools|\.?(?:git-?)?hooks)\/.+)$/.test(path);
  const isNamed = (path: string): boolean => [path, `./${path}`, `/${path}`].some((word) => words.has(word));
  const isOfHooks = (path: string): boolean =>
    SETTINGS.test(path) || (folder !== undefined && isInside(path, folder)) || (isScript(path) && isNamed(path));
  return { events, folder, isOfHooks };
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
