import { z } from "zod";
import { limitsOf, type ToolKind, type ToolLimit } from "./tool-limits.js";
import { flag, type ToolRule, toolRules } from "./tool-rules.js";

const name = z.union([z.string(), z.object({ name: z.string() }).transform((tool) => tool.name)]);
const names = z.union([z.string(), z.array(name.nullable())], "expected a list of tools");

const asList = names.transform((tools) => ({ listed: allowList(tools) }));
const asRules = toolRules.transform((rules) => ({ rules }));

/** The fields in which Claude Code, OpenCode, Copilot and Cursor say what an agent may do. */
export const toolFields = z.object({
  tools: z.union([asList, asRules], "expected a list of tools, or true or false for each").nullish(),
  disallowedTools: names.nullish(),
  permissionMode: z.string().nullish(),
  permission: toolRules.nullish(),
  permissions: toolRules.nullish(),
  readonly: flag.nullish(),
});

type ToolFields = z.output<typeof toolFields>;

/** What a definition forbids. What it would allow beyond its child's policy is only named. */
export function readTools(fields: ToolFields): { readOnly: boolean; limits: ToolLimit[]; unhonoured: string[] } {
  const { tools, permissionMode } = fields;
  const listed = tools && "listed" in tools ? tools.listed : undefined;
  const disallowed = split(fields.disallowedTools ?? []);
  const rules = rulesOf(fields);
  const left = (listed ?? ["Write", "Edit", "Bash"]).filter((tool) => !disallowed.some((by) => covers(by, tool)));
  const onlyLooks = permissionMode === "plan" || fields.readonly === true;
  const stated = onlyLooks || forbids(rules.filter(({ action }) => action !== "*"));
  const readOnly = onlyLooks || !left.some(changes) || forbids(rules);

  const beyondReading = listed ? left.filter((tool) => !reads(tool)) : [];
  const granted = rules.filter(({ effect }) => effect !== "deny").map(({ action }) => action);
  // Such a tool may be what its author edits with, so this is a guess, and the user is told of it.
  const guessed = new Set(readOnly && !stated ? [...beyondReading, ...granted] : []);
  const unknown = [...guessed].filter((tool) => tool !== "*" && !reads(tool) && !changes(tool));
  const otherMode = permissionMode && !["default", "plan"].includes(permissionMode) ? [permissionMode] : [];
  const unmet = rules.filter((rule) => !isMet(rule, readOnly) && !unknown.includes(rule.action));
  const unhonoured = [
    phrase("tools", unknown, ": not known to edit or run commands, so it is read-only"),
    phrase("tools", readOnly ? beyondReading.filter((tool) => !unknown.includes(tool)) : []),
    phrase("permissionMode", otherMode),
    ...RULE_FIELDS.map((field) => phrase(field, unmet.filter((rule) => rule.field === field).map(show))),
  ];
  const ofList = listed ? [ruleFor("*", "deny"), ...left.map((tool) => ruleFor(tool, "allow"))] : [];
  // To take away one tool leaves the others of its kind that the list names. A notebook's tool is not its kind.
  const isReplaced = (tool: string): boolean =>
    listed !== undefined && !tool.includes("(") && kindOf(tool) !== "other" && kindOf(tool) !== "delegate";
  const taken = disallowed
    .filter((tool) => !isReplaced(tool) && !/^notebook/i.test(tool))
    .map((tool) => ruleFor(tool, "deny"));
  return { readOnly, limits: limitsOf([...ofList, ...rules, ...taken], kindOf), unhonoured: unhonoured.flat() };
}

/** From "Edit", "Edit(docs/**)" or "Bash(git diff:*)", which is that command with any arguments. */
function ruleFor(tool: string, effect: ToolRule["effect"]): ToolRule {
  const [, action = tool, pattern = "*"] = /^(.*?)\((.+)\)$/s.exec(tool) ?? [];
  return { action, resource: kindOf(action) === "execute" ? pattern.replace(/:\*$/, " *") : pattern, effect };
}

function kindOf(tool: string): ToolKind {
  const { set, member } = partsOf(tool);
  if (/^(?:task|agent|runsubagent)$/.test(set)) return "delegate";
  if (set === "externaldirectory") return "outside";
  if (/^(?:write|create|fswrite)/.test(set)) return "create";
  if (changes(tool)) return RUNNING.test(set) ? "execute" : "edit";
  if (!reads(tool)) return "other";
  if (/^(?:web|fetch|githubrepo)/.test(set)) return "fetch";
  if (/todo|think|lsp/.test(set) || CHANGING.includes(set) || member === "todos") return "harmless";
  return /read|view/.test(set) ? "read" : "search";
}

const RUNNING = /bash|shell|monitor|execute|terminal$|^run|task/;

/** Undefined when it allows every tool. */
function allowList(tools: z.output<typeof names>): string[] | undefined {
  const listed = split(tools);
  const blank = typeof tools === "string" && tools.trim() === "";
  return blank || listed.includes("*") || /^(?:all(?: tools)?|inherit)$/i.test(listed.join(" ")) ? undefined : listed;
}

function split(tools: z.output<typeof names>): string[] {
  return [tools].flat().flatMap((text) => text?.match(/[\p{L}\p{M}\p{N}_*.:/-]+(?:\([^)]*\))?/gu) ?? []);
}

/** "Bash" covers "Bash(git diff:*)", but not the other way round. */
function covers(disallowed: string, tool: string): boolean {
  return disallowed === tool || (!disallowed.includes("(") && plainName(disallowed) === plainName(tool));
}

function phrase(field: string, parts: string[], remark = ""): string[] {
  return parts.length > 0 ? [`${field} (${parts.join(", ")}${remark})`] : [];
}

const RULE_FIELDS = ["tools", "permission", "permissions"] as const;

interface Rule extends ToolRule {
  field: (typeof RULE_FIELDS)[number];
}

function rulesOf({ tools, permission, permissions }: ToolFields): Rule[] {
  const written = { tools: tools && "rules" in tools ? tools.rules : [], permission, permissions };
  return RULE_FIELDS.flatMap((field) => (written[field] ?? []).map((rule) => ({ field, ...rule })));
}

const EDITING = /^(?:edit|write|multiedit|notebookedit|patch|apply_patch)$/i;
const COMMANDS = /^(?:bash|shell|powershell|monitor|execute)$/i;

function forbids(rules: Rule[]): boolean {
  // OpenCode's permission to edit is also that to write, whatever a rule for "write" denies.
  const hasEdit = rules.some(({ field, action }) => field !== "tools" && action === "edit");
  const editing = rules.filter(({ action, effect }) => !hasEdit || effect !== "deny" || /^(?:edit|\*)$/.test(action));
  return denies(editing, EDITING) && denies(rules, COMMANDS);
}

/** Whether the tools are denied with no exception. */
function denies(rules: Rule[], tools: RegExp): boolean {
  const matching = rules.filter(({ action }) => action === "*" || tools.test(action));
  return matching.findLast(({ resource, effect }) => resource === "*" || effect !== "deny")?.effect === "deny";
}

function isMet({ field, action, effect }: Rule, readOnly: boolean): boolean {
  // No agent asks before it uses these, and none of them changes or reveals anything.
  if (effect === "deny") return !/^(?:todo\w*|skill|question|lsp)$/.test(action);
  return effect === "ask" || reads(action) || (field === "tools" && !readOnly);
}

function show({ action, resource, effect }: Rule): string {
  return resource === "*" ? `${effect} ${action}` : `${effect} ${action} ${JSON.stringify(resource)}`;
}

/** Whether a tool in a definition's list edits files or runs commands, by any vendor's name for it. */
function changes(tool: string): boolean {
  return !reads(tool) && CHANGING.includes(partsOf(tool).set);
}

/** Whether a read-only child can still do what the tool is for. A tool that neither reads nor changes is unknown. */
function reads(tool: string): boolean {
  const { set, member } = partsOf(tool);
  return READING.includes(set) || (CHANGING.includes(set) && READING.includes(member));
}

/** "bash" of "Bash(git diff:*)". Letter case, dashes and underscores vary from one author to the next. */
function plainName(tool: string): string {
  const bare = tool.replace(/\(.*/s, "");
  return bare.replace(/^copilot_|[_-]/g, "").toLowerCase();
}

/** Copilot writes a tool as "set/member". */
function partsOf(tool: string): { set: string; member: string } {
  const [set = "", member = ""] = plainName(tool).split("/");
  return { set, member };
}

const CHANGING = `
  edit write multiedit notebookedit patch applypatch create createfile createfiles createdirectory editfile editfiles
  editnotebook editnotebookfile createjupyternotebook newjupyternotebook writefile writefiles writetofile fswrite
  replace strreplace strreplaceeditor searchreplace replacestringinfile multireplacestringinfile inserteditintofile
  bash shell powershell monitor execute terminal executebash executecommand runcommand runcommands runinterminal
  runshellcommand runterminalcmd runterminalcommand runtask runtasks createandruntask runtests runnotebooks
  runnotebookcell`.match(/\w+/g) as string[];

const READING = `
  read notebookread view readfile readmanyfiles grep glob ls list listdir listdirectory lsp search codebase codesearch
  filesearch textsearch grepsearch semanticsearch searchfilecontent searchresults usages changes problems geterrors
  findtestfiles testfailure terminallastcommand terminalselection getterminaloutput gettaskoutput getnotebooksummary
  readnotebookcelloutput web fetch webfetch websearch fetchwebpage githubrepo think todo todos todoread todowrite
  managetodolist`.match(/\w+/g) as string[];
