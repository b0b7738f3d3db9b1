import { basename, relative } from "node:path";
import { z } from "zod";
import { flag, readTools, toolFields } from "./definition-tools.js";
import { splitFrontMatter } from "./front-matter.js";
import { readRegularFile } from "./regular-file.js";
import { decodeText } from "./text-file.js";
import { validate } from "./validate.js";

export interface Definition {
  name: string;
  file: string;
  description?: string;
  instructions: string;
  /** The built-in or configured agent that carries it out. */
  agent?: string;
  /** The vendor whose folder it is in. */
  prefers?: "claude" | "opencode";
  model?: string;
  readOnly: boolean;
  /** It asks for a worktree. */
  isolated?: boolean;
  /** The fields, or parts of them, that have no effect, each as a short phrase. */
  unhonoured: string[];
}

/** A folder of definitions, and the vendor that it belongs to. */
export interface Source {
  folder: string;
  vendor?: Definition["prefers"];
}

/** Throws if the file is broken, with a message that does not name it. */
export function readDefinition(file: string, source: Source): { definition: Definition; disabled: boolean } {
  const { folder, vendor } = source;
  const { fields: written, body } = splitFrontMatter(decodeText(readRegularFile(file, 1)));
  if (!written && vendor === "claude") throw new Error("it does not begin with front matter between --- lines");
  if (!written && !body) throw new Error("it is empty");
  const fields = validate(fieldsSchema, written ?? {}, "front matter");
  const name = vendor === "opencode" ? stem(relative(folder, file)) : fields.name || stem(basename(file));
  const [model, variant] = vendor === "opencode" ? (fields.model ?? "").split("#") : [fields.model];
  const { readOnly, unhonoured } = readTools(fields);
  const ignored = [
    fields.name && fields.name !== name && "name",
    fields.agent && vendor && "agent",
    fields.isolation && !["worktree", "none"].includes(String(fields.isolation)) && "isolation",
    fields.mode === "primary" && "mode (primary)",
    variant && `model (#${variant})`,
    ...Object.keys(fields).filter((key) => !Object.hasOwn(fieldsSchema.shape, key)),
  ];
  const definition: Definition = {
    name,
    file,
    ...(fields.description && { description: fields.description }),
    instructions: body,
    ...(vendor ? { prefers: vendor } : fields.agent && { agent: fields.agent }),
    ...(model && model !== "inherit" && { model }),
    readOnly,
    ...(fields.isolation === "worktree" && { isolated: true }),
    unhonoured: [...unhonoured, ...ignored.filter((phrase): phrase is string => Boolean(phrase))],
  };
  return { definition, disabled: Boolean(fields.disable ?? fields.disabled) };
}

const text = z
  .union([z.string(), z.number()], "expected text")
  .transform((value) => String(value).trim())
  .nullish();

const fieldsSchema = z.looseObject({
  name: text,
  description: text,
  agent: text,
  model: text,
  mode: text,
  isolation: z.unknown().optional(),
  disable: flag.nullish(),
  disabled: flag.nullish(),
  ...toolFields.shape,
});

function stem(path: string): string {
  return path.replace(/\.md$/i, "");
}
