import { existsSync } from "node:fs";
import { isRecord } from "./json.js";

/** How agents name the file that is read, or the folder that is searched. */
const PLACE = /(?:paths?|files?|filenames?|dirs?|director(?:y|ies)|folders?|uris?|^cwd|^root)$/i;
const GLOB = /^(?:globs?|(?:include|file|glob)?_?patterns?|includes?)$/i;

/** The files, folders and globs that the input of a read or a search names. */
export function pathsToRead(input: unknown): string[] {
  const [places, globs] = [textsAt(input, PLACE), textsAt(input, GLOB).filter(mayLeave)];
  const below = (glob: string): string[] =>
    /^[/~]/.test(glob) || places.length === 0 ? [glob] : places.map((place) => `${place}/${glob}`);
  return [...places, ...globs.flatMap(below)];
}

function textsAt(value: unknown, keys: RegExp, key = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => textsAt(each, keys, key));
  if (isRecord(value)) return Object.entries(value).flatMap(([name, each]) => textsAt(each, keys, name));
  return typeof value === "string" && value !== "" && keys.test(key) ? [value] : [];
}

/** A `pattern` may also be the text that is searched for, such as "/api/users", which begins with no real folder. */
function mayLeave(glob: string): boolean {
  if (/^~\w*\/|(?:^|[/{,])\.\.[/,}]|[{,][/~]/.test(glob)) return true;
  const [top] = /^\/[^/]+/.exec(glob) ?? [];
  return top !== undefined && (/[*?[{]/.test(top) || existsSync(top));
}
