import type { Launch, OpenedSession } from "../dialect.js";
import { isRecord, listAt, parseJson, textAt } from "../json.js";
import type { OpenCodeServer } from "./http-client.js";

/** One of OpenCode's permission rules. The last that matches decides. */
interface Rule {
  permission: string;
  pattern: string;
  action: string;
}

/** The plain keys `edit` and `bash` would replace the user's own rules, denials and all. These match the same tools. */
const ASK = { "edit*": "ask", "bash*": "ask" };
/** Tools that only look or ask. They and ours keep the rules that they have. */
const HARMLESS = ["lsp", "todowrite", "skill", "question"];
const READERS = ["read", "glob", "grep", "list"];
/** Outside its directory, it needs its long tool results and its skills. */
const OWN_FOLDER = /\/(?:\.?opencode|skills?)\//;
/** Its own subagents' permission requests and usage limits never reach us. Children delegate through broodkit. */
const NO_SUBAGENTS: Rule = { permission: "task", pattern: "*", action: "deny" };

/** A request that is rejected ends OpenCode's turn. A tool that is denied is only withheld. */
const TOOLS: Record<string, string[]> = { edit: ["edit"], execute: ["bash"], fetch: ["webfetch", "websearch"] };

/** The rules that hold from the start. `tightenSession` then puts the user's denials back on top of them. */
export function permissionVariable(inherited: string | undefined, mustAsk: boolean): string {
  // OpenCode, too, ignores a value that is not JSON.
  const rules = parseJson(inherited ?? "{}");
  return JSON.stringify({ ...(isRecord(rules) && rules), ...(mustAsk && ASK), task: "deny" });
}

/**
 * Gives the session rules of its own, which outrank every file: the user's, with each `allow` turned to `ask`.
 * So nothing that the user denies is loosened, and nothing that the user allows gets past our policy.
 */
export async function tightenSession(server: OpenCodeServer, session: OpenedSession, launch: Launch): Promise<void> {
  const { mustAsk, readOnly, restraints, ownTools } = launch;
  const mode = listAt(session.response, "configOptions").find((option) => textAt(option, "id") === "mode");
  const name = textAt(mode, "currentValue");
  // Only something that merely speaks OpenCode's dialect has no mode, and that has no such rules.
  if (name === undefined) return;

  const agents = await server.call("GET", "/agent");
  const agent = listAt(agents).find((each) => textAt(each, "name") === name);
  const own = (listAt(agent, "permission") as Rule[]).filter(({ permission }) => !Object.hasOwn(ASK, permission));
  if (own.length === 0) throw new Error(`OpenCode did not tell the permissions of its agent ${name}`);
  const harmless = [
    ...HARMLESS,
    ...(restraints?.asksToRead ? [] : READERS),
    ...ownTools.map((tool) => `brood_${tool}`),
  ];
  const denied = new Set([...(readOnly ? ["edit", "execute"] : []), ...(restraints?.denied ?? [])]);
  const withheld = [...denied].flatMap((kind) => TOOLS[kind] ?? []);
  const denials = withheld.map((permission): Rule => ({ permission, pattern: "*", action: "deny" }));
  const permission = [...(mustAsk ? asking(own, harmless) : []), ...denials, NO_SUBAGENTS];
  await server.call("PATCH", `/session/${encodeURIComponent(session.id)}`, { permission });
}

function asking(rules: Rule[], harmless: string[]): Rule[] {
  return rules.flatMap((rule) => {
    if (rule.action !== "allow" || harmless.includes(rule.permission)) return [rule];
    if (rule.permission === "external_directory" && OWN_FOLDER.test(rule.pattern)) return [rule];
    const spared = rule.permission === "*" ? harmless.map((permission) => ({ ...rule, permission })) : [];
    return [{ ...rule, action: "ask" }, ...spared];
  });
}
