import { basename, relative } from "node:path";
import { z } from "zod";
import { readTools, toolFields } from "./definition-tools.js";
import { splitFrontMatter } from "./front-matter.js";
import { isRecord } from "./is-record.js";
import { type MayRead, readRegularFile } from "./regular-file.js";
import { decodeText } from "./text-file.js";
import type { ToolLimit } from "./tool-limits.js";
import { flag } from "./tool-rules.js";
import { validate } from "./validate.js";

export interface Definition {
  name: string;
  /** The name that Copilot shows, by which it can be run too. */
  title?: string;
  file: string;
  description?: string;
  instructions: string;
  /** The built-in or configured agent that carries it out. */
  agent?: string;
  /** The vendor whose folder it is in. */
  prefers?: "claude" | "opencode";
  model?: string;
  readOnly: boolean;
  /** What it forbids, where it is not simply read-only. */
  limits?: ToolLimit[];
  /** The limits that nothing can hold its child to, each as a short phrase. It cannot be run with any. */
  unenforceable?: string[];
  /** It asks for a sandbox. */
  sandboxed?: boolean;
  /** It asks for a worktree. */
  isolated?: boolean;
  /** The fields, or parts of them, that have no effect, each as a short phrase. */
  unhonoured: string[];
}

/** A folder of definitions, and the vendor that it belongs to. */
export interface Source {
  folder: string;
  vendor?: Definition["prefers"] | "copilot";
  /** Set where a sandboxed child, which asks, could have put a link. */
  mayRead?: MayRead;
}

/** Throws if the file is broken, with a message that does not name it. */
export function readDefinition(file: string, source: Source): { definition: Definition; disabled: boolean } {
  const { vendor, mayRead } = source;
  const { fields: written, body } = splitFrontMatter(decodeText(readRegularFile(file, 1, mayRead)));
  if (!written && vendor === "claude") throw new Error("it does not begin with front matter between --- lines");
  if (!written && !body) throw new Error("it is empty");
  const fields = validate(fieldsSchema, withLimitsRespelled(written ?? {}), "front matter");
  const name = nameOf(file, source, fields.name);
  const title = vendor === "copilot" && fields.name;
  const models = [fields.model].flat().filter((model) => model && model !== "inherit");
  // Copilot's names for models are those of its own menu, which no other agent knows.
  const wanted = (vendor !== "copilot" && models.shift()) || "";
  const [model, variant] = vendor === "opencode" ? wanted.split("#") : [wanted];
  const { readOnly, limits, unhonoured } = readTools(fields);
  const unenforceable = [
    fields.isolation && !["worktree", "none"].includes(String(fields.isolation)) && "isolation (it must be worktree)",
    /PreToolUse/i.test(JSON.stringify(fields.hooks ?? "")) && "hooks (PreToolUse)",
    ...limitsIn(fields.description ?? "").map((key) => `${key} (in the description; begin a line with "${key}: ")`),
  ].filter((phrase) => typeof phrase === "string" && phrase !== "") as string[];
  const ignored = [
    fields.name && fields.name !== name && !title && "name",
    fields.agent && vendor && "agent",
    fields.mode === "primary" && "mode (primary)",
    variant && `model (#${variant})`,
    models.length > 0 && `model (${models.join(", ")})`,
    ...Object.keys(fields).flatMap(unknownField),
    ...unenforceable,
  ];
  const definition: Definition = {
    name,
    ...(title && { title }),
    file,
    ...(fields.description && { description: fields.description }),
    instructions: body,
    ...(vendor ? vendor !== "copilot" && { prefers: vendor } : fields.agent && { agent: fields.agent }),
    ...(model && { model }),
    readOnly,
    ...(limits.length > 0 && { limits }),
    ...(unenforceable.length > 0 && { unenforceable }),
    ...(![undefined, null, false, "false", "none"].includes(fields.sandbox as string) && { sandboxed: true }),
    ...(fields.isolation === "worktree" && { isolated: true }),
    unhonoured: [...unhonoured, ...ignored.filter((phrase): phrase is string => Boolean(phrase))],
  };
  return { definition, disabled: Boolean(fields.disable ?? fields.disabled) };
}

const scalar = z.union([z.string(), z.number()], "expected text");
const text = scalar.transform((value) => String(value).trim()).nullish();

const fieldsSchema = z.looseObject({
  name: text,
  description: text,
  agent: text,
  model: z.union([text, z.array(text)], "expected a model, or a list of them").optional(),
  mode: text,
  isolation: z.unknown().optional(),
  sandbox: z.unknown().optional(),
  disable: flag.nullish(),
  disabled: flag.nullish(),
  ...toolFields.shape,
});

/** A limit holds however it is spelled, as `allowed-tools` or `Tools`. Two spellings of one have no clear meaning. */
function withLimitsRespelled(written: unknown): unknown {
  if (!isRecord(written)) return written;
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(written)) {
    const meant = fieldMeant(key) ?? key;
    const name = Object.hasOwn(toolFields.shape, meant) || ["isolation", "sandbox"].includes(meant) ? meant : key;
    if (fields.has(name)) throw new Error(`its front matter sets ${name} twice, in two spellings`);
    fields.set(name, value);
  }
  return Object.fromEntries(fields);
}

/** Nothing for a field that is read. One that is misspelled has no effect for its vendor either, so it is only named. */
function unknownField(key: string): string[] {
  if (Object.hasOwn(fieldsSchema.shape, key)) return [];
  const meant = fieldMeant(key);
  return [meant ? `${key} (write it as ${meant})` : key];
}

function fieldMeant(key: string): string | undefined {
  const plain = key.toLowerCase().replace(/^allowed|[-_ ]/g, "");
  return Object.keys(fieldsSchema.shape).find((known) => known.toLowerCase() === plain);
}

/** A limit that is indented, or lacks its colon, is read as more of the description above it. */
function limitsIn(description: string): string[] {
  return description.match(/(?<=\n *)(?:tools|disallowedTools|permission\w*|isolation)(?= *[:：=])/g) ?? [];
}

function nameOf(file: string, { folder, vendor }: Source, written: string | null | undefined): string {
  if (vendor === "opencode") return stem(relative(folder, file));
  if (vendor === "copilot") return stem(basename(file)).replace(/\.(?:agent|chatmode)$/i, "");
  return written || stem(basename(file));
}

function stem(path: string): string {
  return path.replace(/\.md$/i, "");
}
