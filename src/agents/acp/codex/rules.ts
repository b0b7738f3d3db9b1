import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { userFolder } from "../../../config/home.js";
import { fail, RunFailure } from "../../../lifecycle/index.js";
import type { Launch } from "../dialect.js";

/**
 * A command that one of Codex's rule files allows runs unasked and outside the sandbox, in every mode, and nothing
 * switches those files off. The user's own get a warning. A project's, which anyone may have written, stop the launch.
 */
export function checkRules({ context, env }: Launch): void {
  const { cwd } = context.child.spec;
  const users = resolve(cwd, env.CODEX_HOME || join(userFolder(env), ".codex"));
  const projects = upToRepository(cwd).map((folder) => join(folder, ".codex"));
  const [file] = projects.filter((folder) => folder !== users).flatMap(allowingFiles);
  if (file) {
    const message = `Codex would run the commands that ${file} allows without asking.`;
    throw new RunFailure(fail("launch", message, "Remove its allow rules, use --approve-all, or use another agent."));
  }
  for (const own of allowingFiles(users)) context.warn(`Codex runs the commands that ${own} allows without asking.`);
}

function upToRepository(folder: string): string[] {
  const isTop = existsSync(join(folder, ".git")) || dirname(folder) === folder;
  return [folder, ...(isTop ? [] : upToRepository(dirname(folder)))];
}

function allowingFiles(settings: string): string[] {
  const folder = join(settings, "rules");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".rules")) : [];
  return names.map((name) => join(folder, name)).filter((file) => mayAllow(readFileSync(file, "utf8")));
}

/** A rule allows unless it plainly says otherwise. */
function mayAllow(source: string): boolean {
  const [, ...rules] = source.replace(/^\s*#.*/gm, "").split("prefix_rule");
  return rules.some((rule) => !/^\s*\([^#]*[\s,(]decision\s*=\s*["'](?:prompt|forbidden)["']\s*[,)]/.test(rule));
}
