import { z } from "zod";

export const flag = z.union([z.boolean(), z.stringbool()], "expected true or false");

const names = z.union([z.string(), z.array(z.string())], "expected a list of tools");
const effect = z.enum(["allow", "ask", "deny"]);

/** The fields in which Claude Code and OpenCode say what an agent may do. */
export const toolFields = z.object({
  tools: z.union([names, z.record(z.string(), flag)], "expected a list of tools, or true or false for each").nullish(),
  disallowedTools: names.nullish(),
  permissionMode: z.string().nullish(),
  permission: z
    .union(
      [effect, z.record(z.string(), z.union([effect, z.record(z.string(), effect)]))],
      "expected allow, ask or deny for each tool",
    )
    .nullish(),
  permissions: z.array(z.object({ action: z.string(), resource: z.string().default("*"), effect })).nullish(),
});

type ToolFields = z.output<typeof toolFields>;

/** All that a definition can do to permissions is make its child read-only. The rest of what it asks is named. */
export function readTools(fields: ToolFields): { readOnly: boolean; unhonoured: string[] } {
  const { tools, disallowedTools, permissionMode } = fields;
  const listed = typeof tools === "string" || Array.isArray(tools) ? allowList(tools) : undefined;
  const disallowed = split(disallowedTools ?? []);
  const rules = rulesOf(fields);
  const left = (listed ?? ["Write", "Edit", "Bash"]).filter((tool) => !disallowed.includes(tool));
  const ruledOut = denies(rules, EDITING) && denies(rules, COMMANDS);
  const readOnly = permissionMode === "plan" || !left.some(changes) || ruledOut;

  const beyondReading = listed ? left.filter((tool) => !READING.test(bare(tool))) : [];
  const stillThere = disallowed.filter((tool) => !(readOnly && changes(tool)));
  const otherMode = permissionMode && !["default", "plan"].includes(permissionMode) ? [permissionMode] : [];
  const unmet = rules.filter((rule) => !isMet(rule, readOnly));
  const unhonoured = [
    phrase("tools", readOnly ? beyondReading : (listed ?? [])),
    phrase("disallowedTools", stillThere),
    phrase("permissionMode", otherMode),
    ...RULE_FIELDS.map((field) => phrase(field, unmet.filter((rule) => rule.field === field).map(show))),
  ];
  return { readOnly, unhonoured: unhonoured.flat() };
}

const EDITING = /^(?:edit|write|multiedit|notebookedit|patch|apply_patch)$/i;
const COMMANDS = /^(?:bash|shell|powershell|monitor)$/i;
const READING = /^(?:read|notebookread|grep|glob|ls|list|lsp|webfetch|websearch|todoread|todowrite)$/i;

function changes(tool: string): boolean {
  return EDITING.test(bare(tool)) || COMMANDS.test(bare(tool));
}

/** "Bash" of "Bash(git diff:*)". */
function bare(tool: string): string {
  return tool.replace(/\(.*/s, "");
}

/** Undefined when it allows every tool. */
function allowList(tools: string | string[]): string[] | undefined {
  if (typeof tools === "string" && /^(?:all(?: tools)?|inherit)?$/i.test(tools.trim())) return undefined;
  const listed = split(tools);
  return listed.includes("*") ? undefined : listed;
}

function split(tools: string | string[]): string[] {
  return [tools].flat().flatMap((text) => text.match(/[\w*.:/-]+(?:\([^)]*\))?/g) ?? []);
}

function phrase(field: string, parts: string[]): string[] {
  return parts.length > 0 ? [`${field} (${parts.join(", ")})`] : [];
}

const RULE_FIELDS = ["tools", "permission", "permissions"] as const;

/** One of OpenCode's rules, of which the last that matches counts. */
interface Rule {
  field: (typeof RULE_FIELDS)[number];
  action: string;
  resource: string;
  effect: z.output<typeof effect>;
}

function rulesOf({ tools, permission, permissions }: ToolFields): Rule[] {
  const switches = typeof tools === "string" || Array.isArray(tools) ? [] : Object.entries(tools ?? {});
  return [
    ...switches.map(([action, on]): Rule => ({ field: "tools", action, resource: "*", effect: on ? "allow" : "deny" })),
    ...entriesOf(permission ?? {}).flatMap(([action, effects]) =>
      entriesOf(effects).map(([resource, effect]): Rule => ({ field: "permission", action, resource, effect })),
    ),
    ...(permissions ?? []).map((rule): Rule => ({ field: "permissions", ...rule })),
  ];
}

/** A lone effect stands for everything. */
function entriesOf<Value>(value: Rule["effect"] | Record<string, Value>): [string, Value | Rule["effect"]][] {
  return typeof value === "string" ? [["*", value]] : Object.entries(value);
}

/** Whether the tools are denied with no exception. */
function denies(rules: Rule[], tools: RegExp): boolean {
  const matching = rules.filter(({ action }) => action === "*" || tools.test(action));
  return matching.findLast(({ resource, effect }) => resource === "*" || effect !== "deny")?.effect === "deny";
}

function isMet({ field, action, effect }: Rule, readOnly: boolean): boolean {
  if (effect === "deny") return readOnly && (action === "*" || changes(action));
  return effect === "allow" && (field === "tools" || READING.test(action));
}

function show({ action, resource, effect }: Rule): string {
  return resource === "*" ? `${effect} ${action}` : `${effect} ${action} ${JSON.stringify(resource)}`;
}
