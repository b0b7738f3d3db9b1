import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { isInside, realPath } from "../../system/paths.js";
import type { Launch } from "./dialect.js";
import { isRecord } from "./json.js";
import { scratchFolder } from "./scratch-folder.js";

const LEVELS: unknown[] = ["TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST"];

/**
 * Gemini and Qwen Code trust folders by their paths, and a worktree lies outside its project. This gives the `variable`
 * that points the agent at a copy of the user's list, in which the worktree has the project's trust and no other.
 * `settings` is the agent's folder, where the list usually is.
 */
export function trustAsInProject(launch: Launch, variable: string, settings: string): Record<string, string> {
  const { context, env, scope, original } = launch;
  const { cwd } = context.child.spec;
  const file = resolve(cwd, env[variable] || join(settings, "trustedFolders.json"));
  if (original === undefined || original === cwd || !existsSync(file)) return {};
  const list: unknown = parseJsonc(readFileSync(file, "utf8"));
  const rules = Object.entries(isRecord(list) ? list : {});
  // The agent refuses a list that is damaged, as it would in the project.
  if (rules.some(([, level]) => !LEVELS.includes(level))) return {};

  const over = (folder: string) => rules.filter((rule) => isInside(realPath(folder), folderOf(rule)));
  const verdict = verdictOf(over(original));
  const foreign = over(cwd);
  const kept = Object.fromEntries(rules.filter((rule) => !foreign.includes(rule)));
  const copy = join(scratchFolder(scope, "brood-trust-"), "trustedFolders.json");
  writeFileSync(copy, JSON.stringify({ ...kept, ...(verdict && { [original]: verdict, [cwd]: verdict }) }));
  return { [variable]: copy };
}

type Rule = [path: string, level: unknown];

/** Gemini goes by the rule with the longest path, and Qwen by the deepest folder. A refusal by either measure holds. */
function verdictOf(rules: Rule[]): string | undefined {
  if (rules.length === 0) return undefined;
  const refusesBy = (measure: (rule: Rule) => number): boolean => {
    const most = Math.max(...rules.map(measure));
    return rules.some((rule) => rule[1] === "DO_NOT_TRUST" && measure(rule) === most);
  };
  return refusesBy(([path]) => path.length) || refusesBy((rule) => folderOf(rule).length)
    ? "DO_NOT_TRUST"
    : "TRUST_FOLDER";
}

function folderOf([path, level]: Rule): string {
  return realPath(resolve(level === "TRUST_PARENT" ? dirname(path) : path));
}
