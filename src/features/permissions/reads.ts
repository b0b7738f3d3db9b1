import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { unescape as unescapePath } from "node:querystring";
import type { Action } from "../../agents/tool-call.js";
import { expandTilde, userFolder, usualHome } from "../../config/home.js";
import { projectOf } from "../../config/project.js";
import { SECRETS, SIGN_INS } from "../../config/secrets.js";
import type { Environment } from "../../lifecycle/index.js";
import { isInside, realPath } from "../../system/paths.js";
import { originalOf, worktreeOf } from "../../worktrees/index.js";
import type { Core } from "../feature.js";
import { matchesFile, type Rule, realPathsOf } from "./rules.js";

/** Where a child stands. The paths that its functions take are real. */
export interface Surroundings {
  cwd: string;
  env: Environment;
  /** Whether a path is in its checkout, in the one that this is a copy of, or in another worktree of that. */
  isInProject(path: string): boolean;
  /** The credentials and homes of broodkit that a path is in, or has below it. */
  secretsAt(path: string): string[];
}

export function surroundingsOf(core: Core, cwd: string, env: Environment): Surroundings {
  const originalTop = (directory: string): string => projectOf(originalOf(core, directory));
  const [own, project] = [projectOf(cwd), originalTop(cwd)];
  const home = realPath(core.home);
  const credentials = [...SECRETS, ...SIGN_INS].map((name) => join(userFolder(env), name));
  const others = [...credentials, usualHome(env)];
  const secrets = [home, ...others.flatMap((path) => realPathsOf(path, "/")?.[0] ?? path)];
  const isInWorktree = (path: string): boolean => {
    const [, id] = /^worktrees\/([\da-f]{8})(?:\/|$)/.exec(relative(home, path)) ?? [];
    const worktree = id === undefined ? undefined : worktreeOf(core, id);
    return worktree !== undefined && originalTop(worktree.path) === project;
  };
  return {
    cwd,
    env,
    isInProject: (path) => isInside(path, own) || isInside(path, project) || isInWorktree(path),
    secretsAt: (path) => (isInWorktree(path) ? [] : secrets.filter((at) => isInside(path, at) || isInside(at, path))),
  };
}

/** Whether an agent that reads freely in its own checkout would reach a secret. */
export function holdsSecrets({ cwd, secretsAt }: Surroundings): boolean {
  return secretsAt(projectOf(cwd)).some((secret) => existsSync(secret));
}

/**
 * Whether all that a read or a search names is covered by a rule, or, with `inProject`, lies in the project. A rule for
 * reading is one for searching too. A pattern reaches a secret only if it names that, so `~/*` leaves out `~/.ssh`.
 */
export function mayRead(rules: Rule[], action: Action, around: Surroundings, inProject: boolean): boolean {
  const { cwd } = around;
  const fitting = rules.filter(({ kind }) => kind === "read" || kind === action.kind);
  if (fitting.some(({ pattern, exact }) => pattern === undefined && [undefined, action.subject].includes(exact)))
    return true;

  const isAllowed = (path: string): boolean => {
    const secrets = around.secretsAt(path).filter((secret) => isInside(path, secret) || existsSync(secret));
    if (inProject && secrets.length === 0 && around.isInProject(path)) return true;
    return fitting.some((rule) => {
      const named = resolve(realPath(rule.base ?? cwd), rule.pattern?.split("*")[0] ?? "");
      const isMatch = ["", "/"].some((ending) => matchesFile(rule, path, cwd, ending));
      return isMatch && secrets.every((secret) => isInside(named, secret));
    });
  };
  return placesRead(action, around)?.every(isAllowed) ?? false;
}

/** The real paths of the files and folders that a read or a search reaches. Nothing, if that cannot be told. */
export function placesRead(action: Action, { cwd, env }: Surroundings): string[] | undefined {
  const named = action.paths.length > 0 ? action.paths : pathsInTitle(action.subject, cwd);
  const places = named.map((given) => {
    const isUrl = given.startsWith("file:") && URL.canParse(given);
    const path = expandTilde(
      isUrl ? unescapePath(new URL(given).pathname) : given.replace(/^\$\{?HOME\b\}?/, "~"),
      env,
    );
    if (path.startsWith("~") && path.includes("/")) return undefined;
    const magic = existsSync(resolve(cwd, path)) ? -1 : path.search(/[*?[{]/);
    if (magic < 0) return realPathsOf(path, cwd);
    const folder = path.slice(0, path.lastIndexOf("/", magic) + 1);
    return /(?:^|[/{,])\.\.(?:[/,}]|$)|[{,][/~]/.test(path.slice(folder.length)) ? undefined : realPathsOf(folder, cwd);
  });
  return places.every((each) => each !== undefined) ? places.flat() : undefined;
}

/** A title is prose, so any word of it may be a path. One that names none is about the agent's own directory. */
function pathsInTitle(title: string, cwd: string): string[] {
  const words = [...title.matchAll(/"([^"]+)"|'([^']+)'|`([^`]+)`|[^\s"'`(),=]+/g)];
  const texts = words.map(([word, ...quoted]) => quoted.find(Boolean) ?? word);
  const paths = texts.filter((text) => /[/.~]/.test(text) || existsSync(resolve(cwd, text)));
  return paths.length > 0 ? paths : ["."];
}
