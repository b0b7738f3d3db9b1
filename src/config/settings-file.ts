import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser";
import { BroodError, codeOf, messageOf, printable } from "../failures/index.js";
import { lineAt, syntaxFault } from "./json-file.js";
import { foldersUp, realPathOf } from "./project.js";
import { readRegularFile } from "./regular-file.js";
import { type Layer, layerSchema } from "./settings-schema.js";
import { decodeText } from "./text-file.js";
import { validate } from "./validate.js";

export interface SettingsFile {
  path: string;
  layer: Layer;
  /** What is doubtful in it, but not wrong. */
  notes: string[];
}

/** The home's config.json. A missing or empty file sets nothing. */
export function readHomeFile(home: string): SettingsFile {
  return readSettingsFile(join(home, "config.json"));
}

export function readProjectFile(home: string, cwd: string): SettingsFile | undefined {
  const path = projectFileOf(home, cwd);
  return path === undefined ? undefined : readSettingsFile(path);
}

/** The nearest .brood/config.json at or above `cwd`. A home that is itself called .brood is no project. */
export function projectFileOf(home: string, cwd: string): string | undefined {
  const paths = foldersUp(realPathOf(resolve(cwd))).map((folder) => join(folder, ".brood", "config.json"));
  return paths.find((path) => existsSync(path) && realPathOf(dirname(path)) !== realPathOf(home));
}

/** A file is read for every spawn, so that an edit counts at once. */
function readSettingsFile(path: string): SettingsFile {
  const text = readText(path);
  const place = (offset: number): string => `${path}, line ${lineAt(text, offset)}`;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) throw new BroodError("usage", `${place(error.offset)}: not valid JSON: ${syntaxFault(error, text)}`);
  if (!tree) return { path, layer: {}, notes: [] };
  const noteOn = (key: Node) =>
    `${place(key.offset)}: ${JSON.stringify(key.value)} is set again, and only the last one counts`;
  const layer = validate(layerSchema, getNodeValue(tree), path);
  return { path, layer, notes: repeatedKeys(tree).map(noteOn).map(printable) };
}

function readText(path: string): string {
  try {
    return decodeText(readRegularFile(path, 1));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw new BroodError("usage", `Cannot read the settings in ${path}: ${messageOf(error)}`);
  }
}

function repeatedKeys(node: Node): Node[] {
  const children = node.children ?? [];
  const keys = node.type === "object" ? children.flatMap((property) => property.children?.[0] ?? []) : [];
  const seen = new Set<unknown>();
  const repeated = keys.filter((key) => seen.size === seen.add(key.value).size);
  return [...repeated, ...children.flatMap(repeatedKeys)];
}
