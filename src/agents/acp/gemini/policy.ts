import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { parse, stringify } from "smol-toml";
import { expandTilde, userFolder } from "../../../config/home.js";
import { fail, messageOf, RunFailure } from "../../../lifecycle/index.js";
import type { Launch } from "../dialect.js";
import { isRecord, type Json, listAt, numberAt } from "../json.js";
import { scratchFolder } from "../scratch-folder.js";

/** Its subagents' permission requests and usage limits would never reach the supervisor. */
const NO_SUBAGENTS = { toolName: "invoke_agent", decision: "deny", priority: 999 };

/** Above all that Gemini's settings allow (up to 300), and below what they exclude (400). */
const ASK = {
  toolName: ["replace", "write_file", "run_shell_command", "web_fetch", "activate_skill", "mcp_*"],
  decision: "ask_user",
  priority: 350,
};

/**
 * Writes the folder for `--policy`, which lasts as long as the process. That flag replaces the user's own policy files,
 * so they are copied in: what they deny stays denied.
 */
export function writePolicy(launch: Launch): string {
  const { scope, mustAsk } = launch;
  const own = ownPolicyFiles(launch).map(readPolicy);
  const policies = mustAsk ? [{ rule: [NO_SUBAGENTS, ASK] }, ...own.map(tighten)] : [{ rule: [NO_SUBAGENTS] }, ...own];
  const folder = scratchFolder(scope, "brood-gemini-");
  for (const [index, policy] of policies.entries()) writeFileSync(join(folder, `${index}.toml`), stringify(policy));
  return folder;
}

/** Those that the settings name, else those of the usual folder. */
function ownPolicyFiles({ context, env }: Launch): string[] {
  const { cwd } = context.child.spec;
  const home = env.GEMINI_CLI_HOME || userFolder(env);
  const named = [home, cwd]
    .map((folder) => join(folder, ".gemini", "settings.json"))
    .filter(isFile)
    .flatMap((file) => listAt(parseJsonc(readFileSync(file, "utf8")), "policyPaths"))
    .map((path) => resolve(cwd, expandTilde(String(path), { HOME: home })));
  return (named.length > 0 ? named : [join(home, ".gemini", "policies")])
    .filter(existsSync)
    .flatMap((path) => (isFile(path) ? [path] : readdirSync(path).map((name) => join(path, name))))
    .filter((path) => path.endsWith(".toml") && isFile(path));
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function readPolicy(file: string): Json {
  try {
    return parse(readFileSync(file, "utf8"));
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    throw new RunFailure(fail("launch", `Gemini's policy ${file} cannot be read: ${cause}`, "Correct or remove it."));
  }
}

/** Each `allow` becomes `ask_user`, and priorities from 0 to 999 are squeezed into 400 to 990, above our `ASK`. */
function tighten(policy: Json): Json {
  const rule = listAt(policy, "rule")
    .filter(isRecord)
    .map((each) => ({
      ...each,
      decision: each.decision === "allow" ? "ask_user" : each.decision,
      priority: 400 + Math.ceil((numberAt(each, "priority") ?? 0) * 0.59),
    }));
  return { ...policy, rule };
}
