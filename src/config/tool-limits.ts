import type { ToolRule } from "./tool-rules.js";

/** One of a definition's rules, by the kind of action. Of those that match, the last counts. None allows more. */
export interface ToolLimit {
  /** `create` is an edit of a file that is not there, and `outside` a read or an edit outside the child's directory. */
  kind: (typeof KINDS)[number] | "create" | "outside" | "delegate";
  /** What the command, the file, the address or the tool's name must match. */
  pattern?: string;
  /** False for an exception to an earlier limit. */
  denies: boolean;
}

const KINDS = ["read", "search", "edit", "execute", "fetch", "other"] as const;

/** What is known of a tool by its name. */
export type ToolKind = ToolLimit["kind"] | "harmless";

/** The limits that rules for tools amount to. A rule that asks leaves the answer to the child's policy. */
export function limitsOf(rules: ToolRule[], kindOf: (tool: string) => ToolKind): ToolLimit[] {
  const limits = rules.flatMap(({ action, resource, effect }): ToolLimit[] => {
    const denies = effect === "deny";
    const limit = (kind: ToolLimit["kind"], pattern = resource): ToolLimit => ({
      kind,
      ...(pattern !== "*" && { pattern }),
      denies,
    });
    if (action === "*") return KINDS.map((kind) => limit(kind));
    const kind = kindOf(action);
    if (kind === "harmless") return [];
    if (kind === "other") return [limit(kind, `${plainToolName(action)}*`)];
    // A search shows what a file holds.
    if (denies) return kind === "read" && resource !== "*" ? [limit("read"), limit("search")] : [limit(kind)];
    if (kind === "read" || kind === "search") return [limit("read"), limit("search")];
    // An agent edits only a file that it has read.
    return kind === "edit" || kind === "create" ? [limit("edit"), ...readingFor(rules, kindOf)] : [limit(kind)];
  });
  return limits.some(({ denies }) => denies) ? limits : [];
}

function readingFor(rules: ToolRule[], kindOf: (tool: string) => ToolKind): ToolLimit[] {
  const isStated = rules.some(({ action }) => action !== "*" && ["read", "search"].includes(kindOf(action)));
  return isStated ? [] : [{ kind: "read", denies: false }];
}

/** One spelling of "mcp__db__query", "db_query", "db/query" and Gemini's "query (db MCP Server)". */
export function plainToolName(name: string): string {
  const ordered = name.replace(/^(\S+) \((\S+) MCP Server\).*/s, "$2/$1");
  return ordered.replace(/^mcp_+|[^\p{L}\p{N}*]/giu, "").toLowerCase();
}
