import { resolve } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { dig, listAt, textAt } from "../../agents/acp/json.js";
import type { Action } from "../../agents/tool-call.js";
import { definedOnly } from "../../lifecycle/index.js";
import type { Request } from "../events/index.js";

/** A diff that takes longer to work out is shown as all of the old text and all of the new. */
const DIFF_MS = 200;
/** How agents name the directory of a command. */
const DIRECTORY_KEYS = ["workdir", "cwd"];

/** What a person needs to judge an action, beside its one line. */
export function detailsOf({ kind, call, paths }: Action, cwd: string): Partial<Request> {
  const input = dig(call, "rawInput");
  const edits = listAt(call, "content").filter((part) => textAt(part, "type") === "diff");
  const diff = edits.map(unifiedDiff).join("") || undefined;
  const [directory = ""] = kind === "execute" ? DIRECTORY_KEYS.flatMap((key) => textAt(input, key) || []) : [];
  return definedOnly({
    cwd: resolve(cwd, directory),
    input,
    paths: paths[0] ? paths : undefined,
    diff,
  });
}

function unifiedDiff(edit: unknown): string {
  const [path = "", before, after = ""] = ["path", "oldText", "newText"].map((key) => textAt(edit, key));
  const options = { context: 3, timeout: DIFF_MS, headerOptions: FILE_HEADERS_ONLY };
  const from = before ? path : "/dev/null";
  const patch = createTwoFilesPatch(from, path, before ?? "", after, undefined, undefined, options);
  if (patch !== undefined) return patch;
  const [removed, added] = [linesOf(before ?? "", "-"), linesOf(after, "+")];
  const range = ({ length }: string[]): string => `${length > 0 ? 1 : 0},${length}`;
  return [`--- ${from}`, `+++ ${path}`, `@@ -${range(removed)} +${range(added)} @@`, ...removed, ...added, ""].join(
    "\n",
  );
}

function linesOf(text: string, sign: string): string[] {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  return lines.map((line) => sign + line);
}
