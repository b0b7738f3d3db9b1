import type { RequestPermissionRequest, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { Verdict } from "../../permissions/desk.js";
import type { Action } from "../../permissions/policy.js";
import { type Json, listAt, textAt } from "./json.js";

/** What a request is for. An agent may leave out what it has already said of the tool call, which is `known`. */
export function actionOf({ toolCall }: RequestPermissionRequest, known: Json | undefined): Action {
  const given = Object.entries(toolCall).filter(([, value]) => value !== null && value !== undefined);
  const call: Json = { ...known, ...Object.fromEntries(given) };
  const kind = textAt(call, "kind") ?? "other";
  const paths = listAt(call, "locations").flatMap((location) => textAt(location, "path") ?? []);
  const subject = kind === "execute" ? textAt(call, "rawInput", "command") : paths.join(", ");
  return { kind, subject: subject || (textAt(call, "title") ?? toolCall.toolCallId) };
}

/** Only ever once: an agent may keep an `always` beyond this run. */
export function responseFor({ options }: RequestPermissionRequest, verdict: Verdict): RequestPermissionResponse {
  const wanted = { allowed: "allow_once", denied: "reject_once", withdrawn: undefined }[verdict];
  const option = options.find(({ kind }) => kind === wanted);
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
