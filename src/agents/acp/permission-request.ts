import type { RequestPermissionRequest, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import { type Action, READING, type Verdict } from "../tool-call.js";
import { isRecord, type Json, listAt, textAt } from "./json.js";
import { pathsToRead } from "./read-paths.js";

/** The tool call that a request is about. An agent may leave out what it has already said of it, which is `known`. */
export function callOf({ toolCall }: RequestPermissionRequest, known: Json | undefined): Json {
  const given = Object.entries(toolCall).filter(([key, value]) => !isBlank(value, known?.[key]));
  const call: Json = { ...known, ...Object.fromEntries(given) };
  // OpenCode asks with the kind `other` when a read leaves its directory.
  if (call.kind === "other" && READING.includes(String(known?.kind)) && textAt(call, "rawInput", "parentDir")) {
    const path = textAt(call, "rawInput", "filepath");
    return { ...call, kind: known?.kind, locations: [{ path }], rawInput: known?.rawInput };
  }
  // OpenCode repeats a command without its directory.
  const inputs = [known?.rawInput, call.rawInput];
  return call.kind === "execute" && inputs.every(isRecord) ? { ...call, rawInput: Object.assign({}, ...inputs) } : call;
}

/** OpenCode asks for a read with an empty input and no locations, having told both before. */
function isBlank(value: unknown, known: unknown): boolean {
  if (value === null || value === undefined) return true;
  return known !== undefined && typeof value === "object" && Object.keys(value).length === 0;
}

export function actionOf(call: Json): Action {
  const kind = textAt(call, "kind") ?? "other";
  const named = [...listAt(call, "locations"), ...listAt(call, "content")].flatMap((at) => textAt(at, "path") ?? []);
  const paths = [...new Set([...named, ...(READING.includes(kind) ? pathsToRead(call.rawInput) : [])])];
  const subject = kind === "execute" ? textAt(call, "rawInput", "command") : paths.join(", ");
  const input = kind === "other" && paths.length === 0 ? JSON.stringify(call.rawInput ?? {}) : "{}";
  const detail = input === "{}" ? undefined : input;
  const title = textAt(call, "title") ?? "something that it does not name";
  return { kind, paths, call, detail, subject: subject || title };
}

/** How most agents title a call of an MCP tool: "brood_spawn_agent", "mcp__brood__spawn_agent". */
export function ownToolByTitle(call: Json): string | undefined {
  if ((textAt(call, "kind") ?? "other") !== "other") return undefined;
  return /^(?:mcp__)?brood(?:__|[_./:])(\w+)$/.exec(textAt(call, "title") ?? "")?.[1];
}

/** Only ever once: an agent may keep an `always` beyond this run. */
export function responseFor({ options }: RequestPermissionRequest, verdict: Verdict): RequestPermissionResponse {
  const wanted = { allowed: "allow_once", denied: "reject_once", withdrawn: undefined }[verdict];
  const option = options.find(({ kind }) => kind === wanted);
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
