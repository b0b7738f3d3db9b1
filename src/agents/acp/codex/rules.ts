import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { userFolder } from "../../../config/home.js";
import { foldersUp, isTop } from "../../../config/project.js";
import { runFailure } from "../../../lifecycle/index.js";
import type { Launch } from "../dialect.js";
import { scratchFolder } from "../scratch-folder.js";

/**
 * A command that one of Codex's rule files allows runs unasked and outside the sandbox, in every mode, and nothing
 * switches those files off. A project's stop the launch. For the user's own, this gives a home that lacks those rules.
 */
export function withoutAllowRules({ context, env, scope }: Launch): { CODEX_HOME?: string } {
  const { cwd } = context.child.spec;
  const users = resolve(cwd, env.CODEX_HOME || join(userFolder(env), ".codex"));
  const above = foldersUp(cwd);
  const top = above.findIndex(isTop);
  const projects = (top < 0 ? above : above.slice(0, top + 1)).map((folder) => join(folder, ".codex"));
  const [ofProject] = projects.filter((folder) => folder !== users).flatMap(allowingFiles);
  if (ofProject) throw refusal(ofProject);
  const [own] = allowingFiles(users);
  if (!own) return {};
  // Codex finds a sign-in in the system's keyring by its home's path, and takes a project's `.codex` for the project's.
  if ((top >= 0 && projects.includes(users)) || usesKeyring(users)) throw refusal(own);

  const home = scratchFolder(scope, "brood-codex-");
  mkdirSync(join(users, "sessions"), { recursive: true, mode: 0o700 });
  for (const name of readdirSync(users)) if (!UNSHARED.test(name)) symlinkSync(join(users, name), join(home, name));
  mkdirSync(join(home, "rules"));
  for (const file of ruleFiles(users)) {
    const rules = readFileSync(file, "utf8").replace(/\bprefix_rule\b/g, "strict_rule");
    writeFileSync(join(home, "rules", basename(file)), STRICT_RULE + rules);
  }
  return { CODEX_HOME: home };
}

/** What Codex makes anew. Its databases would keep paths into a home that goes away, and a sandbox lacks the rest. */
const UNSHARED = /\.sqlite|lock|^(?:rules|\.?tmp|log|shell_snapshots|installation_id|models_cache\.json|\w+\.jsonl)$/;

/** A rule file is a Starlark program. With this in place of `prefix_rule`, what it forbids stays forbidden. */
const STRICT_RULE = `def strict_rule(pattern, decision = "allow", **rest):
    if decision != "allow":
        prefix_rule(pattern = pattern, decision = decision, **rest)

`;

function refusal(file: string): Error {
  const message = `Codex would run the commands that ${file} allows without asking.`;
  return runFailure("launch", message, "Remove its allow rules, use --approve-all, or use another agent.");
}

function usesKeyring(home: string): boolean {
  const file = join(home, "config.toml");
  return (
    existsSync(file) && /^\s*cli_auth_credentials_store\s*=\s*["'](?:keyring|auto)/m.test(readFileSync(file, "utf8"))
  );
}

function ruleFiles(settings: string): string[] {
  const folder = join(settings, "rules");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".rules")) : [];
  return names.map((name) => join(folder, name));
}

function allowingFiles(settings: string): string[] {
  return ruleFiles(settings).filter((file) => mayAllow(readFileSync(file, "utf8")));
}

/** A rule allows unless it plainly says otherwise. */
function mayAllow(source: string): boolean {
  const [, ...rules] = source.replace(/^\s*#.*/gm, "").split("prefix_rule");
  return rules.some((rule) => !/^\s*\([^#]*[\s,(]decision\s*=\s*["'](?:prompt|forbidden)["']\s*[,)]/.test(rule));
}
