import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { textAt } from "../../agents/acp/json.js";
import type { Action } from "../../agents/tool-call.js";
import { expandTilde } from "../../config/home.js";
import type { Environment } from "../../lifecycle/index.js";
import { entryAt } from "../../system/no-follow.js";

/** Allows a kind of action: all of it, what matches a `pattern` in which `*` is any text, or one `exact` subject. */
export interface Rule {
  kind: string;
  pattern?: string;
  exact?: string;
  /** With `exact`: the address or the directory that the action must have too, or "" for none. */
  place?: string;
  /** What a relative pattern is below, if that is not the child's own directory. */
  base?: string;
}

export const ON_FILES = ["read", "edit", "delete", "move", "search"];
/** What lets one command line run a second command, or write a file. */
const SHELL_SYNTAX = /[;&|<>`()\n\r]|\$[{[]/;
/**
 * A command that ends in redirections which write no file. Only at the end are they safe in every shell: to dash,
 * `a &>/dev/null b` is two commands. Only a space or a tab ends one: to bash, `>&2` with any other letter names a file.
 */
const REDIRECTED = /^([^<>&]*)[ \t](?:(?:[12]?>&[12-]|(?:[12&]?>>?|>&|<)[ \t]*\/dev\/null)(?:[ \t]+|$))+$/;

/** From "kind" or "kind:pattern". */
export function parseRule(text: string): Rule {
  const [kind = "", ...rest] = text.split(":");
  return rest.length === 0 ? { kind } : { kind, pattern: rest.join(":").trim() };
}

/** A rule whose pattern for files begins with `~/` or `/`, with the real path of its folder in place of that. */
export function withRealFolder(text: string, env: Environment): string {
  const { kind, pattern = "" } = parseRule(text);
  const [, folder, rest] = /^([^*]*)\/(.*)$/s.exec(expandTilde(pattern, env)) ?? [];
  if (!ON_FILES.includes(kind) || !folder?.startsWith("/")) return text;
  return `${kind}:${join(realPathsOf(folder, "/")?.[0] ?? folder, "/")}${rest}`;
}

export function allows(rules: Rule[], action: Action, cwd: string): boolean {
  const places = [undefined, placeOf(action)];
  const ofKind = rules.filter(({ kind, place }) => kind === action.kind && places.includes(place));
  const { subject, paths } = action;
  if (ofKind.some(({ pattern, exact }) => [undefined, subject].includes(pattern ?? exact))) return true;

  const patterns = ofKind.flatMap(({ pattern }) => pattern ?? []);
  if (action.kind === "execute") {
    const command = REDIRECTED.exec(subject)?.[1] ?? subject;
    return !SHELL_SYNTAX.test(command) && patterns.some((pattern) => matches(pattern, command.trim()));
  }
  if (!ON_FILES.includes(action.kind)) return patterns.some((pattern) => matches(pattern, subject));
  const named = paths.length > 0 ? paths : [subject];
  return named.every((path) => ofKind.some((rule) => matchesFile(rule, path, cwd)));
}

/** What a subject may not say: the address that is fetched, or the directory that a command runs in. */
export function placeOf({ call }: Action): string {
  return ["url", "workdir", "cwd", "dir_path"].map((key) => textAt(call, "rawInput", key)).find(Boolean) ?? "";
}

/** A relative pattern reaches only below the directory, whichever way `..` or a link leads. */
export function matchesFile({ pattern, base }: Rule, path: string, cwd: string, ending = ""): boolean {
  if (pattern === undefined) return false;
  const isMatch = (file: string): boolean => {
    if (pattern.startsWith("/")) return matches(pattern, file + ending);
    const below = relative(realPathsOf(base ?? cwd, "/")?.[0] ?? cwd, file);
    return below.split("/")[0] !== ".." && matches(pattern.replace(/^\.\//, ""), below + ending);
  };
  return realPathsOf(path, cwd)?.every(isMatch) ?? false;
}

/** Agents differ in whether they read `..` before or after links, so this gives both. Nothing, if it cannot tell. */
export function realPathsOf(path: string, cwd: string): string[] | undefined {
  try {
    return [resolve(cwd, path), joined(cwd, path)].map((spelling) => realPath(spelling));
  } catch {
    return undefined;
  }
}

/** Where a write would land, also through a link to a file that is not there yet. A loop of links throws. */
function realPath(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  const folder = realPath(dirname(path), links);
  const file = join(folder, basename(path));
  if (!entryAt(file)?.isSymbolicLink()) return file;
  if (links > 40) throw new Error(`${path} is a loop of links`);
  return realPath(joined(folder, readlinkSync(file)), links + 1);
}

/** Unlike `resolve`, this leaves `..` for the system to read after the link before it. */
function joined(folder: string, path: string): string {
  return path.startsWith("/") ? path : `${folder}/${path}`;
}

export function matches(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of parts) {
    const found = at < 0 ? -1 : text.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && text.endsWith(last) && text.length - last.length >= at;
}
