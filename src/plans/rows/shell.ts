import { BroodError } from "../../failures/errors.js";
import { namesIn, type Part } from "./template.js";

const TOKENS = /\\[\s\S]?|\$\(\(|\$\(|<<|[\s\S]/g;

/**
 * A command whose placeholders have become `$1` and on, in the order of `namesIn`, each quoted to suit its place.
 * No value is ever part of the script, so none can be run.
 */
export function withParameters(parts: Part[]): string {
  const names = namesIn(parts);
  /** The quotes and brackets that are open, innermost last. */
  const open: string[] = [];
  const written = parts.map((part) => {
    if (typeof part === "string") {
      follow(part, open);
      return part;
    }
    if (open.includes("$((") || open.includes("<<")) {
      const why = "is in arithmetic or after a here-document, where it cannot be passed as plain data";
      throw new BroodError("usage", `--check: {${part.name}} ${why}. Move that into a script, and pass it the value.`);
    }
    const parameter = `\${${names.indexOf(part.name) + 1}}`;
    if (open.at(-1) === "'") return `'"${parameter}"'`;
    return open.at(-1) === '"' ? parameter : `"${parameter}"`;
  });
  return written.join("");
}

function follow(text: string, open: string[]): void {
  for (const { 0: token, index } of text.matchAll(TOKENS)) {
    const inside = open.at(-1);
    const startsWord = /\s/.test(text[index - 1] ?? "");
    if (inside === "'" || inside === "#") {
      // A backslash escapes nothing here.
      if (token.endsWith(inside === "#" ? "\n" : "'")) open.pop();
    } else if (token === inside && (token === '"' || token === "`")) open.pop();
    else if (token === "$((") open.push(token, "(");
    else if (token === "$(" || token === "`") open.push(token);
    else if (inside === '"') continue;
    else if (["'", '"', "(", "<<"].includes(token) || (token === "#" && startsWord)) open.push(token);
    else if (token === ")" && inside?.endsWith("(")) open.pop();
  }
}
