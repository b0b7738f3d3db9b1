import { readRegularFile } from "../../../config/regular-file.js";
import { dig, type Json, textAt } from "../json.js";

/**
 * Claude shows a write over a file as if the file were new, and an edit without the lines around it. This gives the
 * call with the file as it is and as it would be.
 */
export function withWholeEdit(call: Json): Json {
  const input = (key: string): string | undefined => textAt(call, "rawInput", key);
  const path = call.kind === "edit" ? input("file_path") : undefined;
  const oldText = path && textOfFile(path);
  if (!oldText) return call;
  const [from, to = ""] = [input("old_string"), input("new_string")];
  const replace = dig(call, "rawInput", "replace_all") === true ? "replaceAll" : "replace";
  const newText = from && oldText.includes(from) ? oldText[replace](from, () => to) : input("content");
  return newText === undefined ? call : { ...call, content: [{ type: "diff", path, oldText, newText }] };
}

/** Nothing, unless it is a plain file of a modest size that can be read. */
function textOfFile(path: string): string | undefined {
  try {
    return readRegularFile(path, 1).toString();
  } catch {
    return undefined;
  }
}
