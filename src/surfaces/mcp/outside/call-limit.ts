import { CLIENT_INFO_META_KEY, type JSONRPCMessage } from "@modelcontextprotocol/server";
import { z } from "zod";
import { USUAL_CALL_LIMIT } from "../tools/index.js";

/** How long a call may block, by the client's name: safely less than that host waits for a tool. */
const LIMITS: [RegExp, number][] = [
  [/^claude-code/i, 540_000],
  [/^gemini-cli/i, 540_000],
  [/^codex/i, 25_000],
];

const client = z.object({ name: z.string() });

/** The limit of the host that sent this. It names itself in `initialize`, or in newer protocols in every request. */
export function hostCallLimit(opening: JSONRPCMessage | undefined): number {
  const params = opening && "params" in opening ? opening.params : undefined;
  const name = client.safeParse(params?.clientInfo ?? params?._meta?.[CLIENT_INFO_META_KEY]).data?.name ?? "";
  return LIMITS.find(([pattern]) => pattern.test(name))?.[1] ?? USUAL_CALL_LIMIT;
}
