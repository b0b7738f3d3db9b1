import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { BroodError, codeOf, messageOf, printable } from "../lifecycle/failures/index.js";
import { withoutFence } from "./code-fence.js";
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

const FILES_KEPT = 16;
const parsed = new Map<string, { text: string; file: SettingsFile }>();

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
  for (let folder = realFolder(cwd); ; folder = dirname(folder)) {
    const path = join(folder, ".brood", "config.json");
    if (existsSync(path) && realFolder(dirname(path)) !== realFolder(home)) return path;
    if (folder === dirname(folder)) return undefined;
  }
}

function realFolder(folder: string): string {
  return existsSync(folder) ? realpathSync.native(folder) : resolve(folder);
}

/** A file is read for every spawn, so that an edit counts at once. It is parsed again only if its text has changed. */
function readSettingsFile(path: string): SettingsFile {
  const text = readText(path);
  const last = parsed.get(path);
  if (last?.text === text) return last.file;
  if (parsed.size >= FILES_KEPT) parsed.clear();
  const file = parseSettings(path, text);
  parsed.set(path, { text, file });
  return file;
}

function parseSettings(path: string, text: string): SettingsFile {
  const place = (offset: number): string => `${path}, line ${text.slice(0, offset).split(/\r\n?|\n/).length}`;
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) throw new BroodError("usage", `${place(error.offset)}: not valid JSON: ${syntaxFault(error, text)}`);
  if (!tree) return { path, layer: {}, notes: [] };
  return {
    path,
    layer: validate(layerSchema, getNodeValue(tree), path),
    notes: repeatedKeys(tree).map((key) =>
      printable(`${place(key.offset)}: ${JSON.stringify(key.value)} is set again, and only the last one counts`),
    ),
  };
}

function readText(path: string): string {
  try {
    // Most homes have none, and an error costs a stack trace.
    if (!statSync(path, { throwIfNoEntry: false })) return "";
    return withoutFence(decodeText(readRegularFile(path, 1)));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw new BroodError("usage", `Cannot read the settings in ${path}: ${messageOf(error)}`);
  }
}

/** Never quotes the file, whose line may hold a key. */
function syntaxFault({ error, offset }: ParseError, text: string): string {
  if (/['‘’“”]/.test(text.charAt(offset))) return 'use straight double quotes (")';
  if (/\s/.test(text.charAt(offset))) return "replace the non-breaking or other special space with a plain one";
  return printParseErrorCode(error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
}

function repeatedKeys(node: Node): Node[] {
  const children = node.children ?? [];
  const keys = node.type === "object" ? children.flatMap((property) => property.children?.[0] ?? []) : [];
  const seen = new Set<unknown>();
  const repeated = keys.filter((key) => seen.size === seen.add(key.value).size);
  return [...repeated, ...children.flatMap(repeatedKeys)];
}
