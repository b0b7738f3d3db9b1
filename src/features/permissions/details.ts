import { resolve } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { dig, listAt, textAt } from "../../agents/acp/json.js";
import type { Action } from "../../agents/tool-call.js";
import { definedOnly } from "../../lifecycle/index.js";
import type { Request } from "../events/index.js";

/** A diff that takes longer to work out is left out. The input still has the edit. */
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
  return createTwoFilesPatch(from, path, before ?? "", after, undefined, undefined, options) ?? "";
}
