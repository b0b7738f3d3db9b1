import { z } from "zod";
import { isRecord } from "./is-record.js";

/** The servers in a file's JSON, wherever its host keeps them, and the key that they were under. */
export function entriesIn(json: unknown, refuse: (fault: string) => Error): { key?: string; entries: Entries } {
  if (!isRecord(json)) throw refuse('expected an object with the key "mcpServers"');
  const { path, servers } = locate(json);
  const result = entriesSchema.safeParse(servers);
  if (result.success) return { key: path[0], entries: result.data };
  // The path stops short of the keys of `env` and `headers`: a bad one may be a whole "NAME=secret".
  const [issue] = result.error.issues;
  throw refuse(`${z.core.toDotPath([...path, ...(issue?.path.slice(0, 2) ?? [])])}: ${issue?.message}`);
}

/** Claude Code's and Cursor's, VS Code's, OpenCode's and Zed's. */
const KEYS = ["mcpServers", "servers", "mcp", "context_servers", "mcp_servers"];

function locate(json: Record<string, unknown>): { path: string[]; servers: unknown } {
  const key = KEYS.find((name) => isRecord(json[name]) && !isServer(json[name]));
  const below = key && json[key];
  if (key === "mcp" && isRecord(below) && isRecord(below.servers) && !isServer(below.servers)) {
    return { path: [key, "servers"], servers: below.servers };
  }
  if (key) return { path: [key], servers: below };
  if (!Object.values(json).some(isServer)) return { path: ["mcpServers"], servers: json.mcpServers };
  return { path: [], servers: Object.fromEntries(Object.entries(json).filter(([, value]) => isRecord(value))) };
}

function isServer(value: unknown): boolean {
  if (!isRecord(value)) return false;
  return [value.command, value.url, value.httpUrl, value.serverUrl].flat().some((part) => typeof part === "string");
}

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected a string").transform(String);
const pairs = z.record(z.string().regex(/^[^=:\s]+$/), scalar, "expected an object of names and values").nullish();

const TRANSPORTS = {
  stdio: "stdio",
  local: "stdio",
  http: "http",
  remote: "http",
  "streamable-http": "http",
  streamable_http: "http",
  streamableHttp: "http",
  sse: "sse",
} as const;

/** What changes where a server runs or what it offers, and has no place in ACP. */
const UNHONOURED = ["cwd", "envFile", "includeTools", "excludeTools", "disabledTools"];

const entrySchema = z
  .looseObject({
    type: z.enum(Object.keys(TRANSPORTS) as (keyof typeof TRANSPORTS)[]).nullish(),
    command: z.union([z.string(), z.array(scalar)], "expected a program, or a list that begins with one").nullish(),
    args: z.array(scalar).nullish(),
    env: pairs,
    // Elsewhere than in OpenCode's file it can be a label, such as "staging".
    environment: z.preprocess((value) => (typeof value === "string" ? null : value), pairs).optional(),
    url: z.string().nullish(),
    httpUrl: z.string().nullish(),
    serverUrl: z.string().nullish(),
    headers: pairs,
    disabled: z.boolean().nullish(),
    enabled: z.unknown().optional(),
  })
  .transform((entry) => {
    const [command, ...args] = [entry.command ?? []].flat();
    const url = entry.url ?? entry.httpUrl ?? entry.serverUrl ?? "";
    const remote = (entry.transport ?? entry.transportType) === "sse" ? "sse" : "http";
    return {
      type: TRANSPORTS[entry.type ?? (url && !command ? remote : "stdio")],
      command,
      args: [...args, ...(entry.args ?? [])],
      env: { ...entry.environment, ...entry.env },
      url,
      headers: entry.headers ?? {},
      disabled: entry.disabled || entry.enabled === false,
      unhonoured: UNHONOURED.filter((key) => [entry[key]].flat().some(Boolean)),
    };
  });

const entriesSchema = z.record(z.string().min(1), entrySchema, "expected an object with an entry for each server");

export type Entry = z.output<typeof entrySchema>;
type Entries = Record<string, Entry>;
