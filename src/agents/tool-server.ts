/** Tools by name, as a driver passes them to its agent. An `inputSchema` is a JSON Schema. */
export type ToolSet = Record<string, { description: string; inputSchema: object; execute: Execute } | undefined>;

type Execute = (args: unknown, options?: { signal?: AbortSignal }) => Promise<string>;

/** The MCP server `brood` on loopback, for all the children of one process. A token says which one is calling. */
export interface ToolServer {
  readonly url: string;
  /** Of every tool that a child may be given. */
  readonly names: string[];
  /** `tools` is called once, when they are first needed. A session that was kept warm brings its `token`. */
  admit(tools: () => ToolSet, token?: string): { token: string; revoke(): void };
  close(): Promise<void>;
}

/** By a tool's own name, the one that an agent is to know it by. */
export type Aliases = Record<string, string>;

export function withAliases(tools: ToolSet, aliases: Aliases = {}): ToolSet {
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [aliases[name] ?? name, tool]));
}
