import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { findHome } from "../../../config/home.js";
import { loadSettings } from "../../../config/settings.js";
import { workingDirectory } from "../../../config/working-directory.js";
import { BroodError, printable } from "../../../lifecycle/index.js";
import type { Api, Catalog } from "../../../supervisor/api.js";
import { catalogIn } from "../../../supervisor/catalog.js";
import { connectDaemon, type DaemonOptions } from "../../../supervisor/daemon/client.js";
import { mcpServerFor } from "../mcp-server.js";
import { callLimitOf, delegationTools, type Tool, type Tools } from "../tools/index.js";
import type { ToolOptions } from "../tools/tool.js";
import { hostCallLimit } from "./call-limit.js";
import { HostRegistry } from "./host-registry.js";

/** Serves the delegation tools on stdin and stdout. A closed stdin aborts every call, and nothing else keeps us alive. */
export function serveMcp(): void {
  const where = { home: findHome(process.env), env: process.env, cwd: workingDirectory() };
  const { agents, promoteAfter } = readCatalog(where);
  const toolsWith = outsideTools(where);
  const transport = new StdioServerTransport();
  let opening: JSONRPCMessage | undefined;

  const callLimit = (): number => callLimitOf(promoteAfter, hostCallLimit(opening));
  serveStdio(() => mcpServerFor(toolsWith({ agents, promoteAfter: callLimit() })), { transport });
  // The descriptions state the limit, so the host must be known before the SDK asks for a server.
  const deliver = transport.onmessage;
  transport.onmessage = (message) => {
    opening ??= message;
    deliver?.(message);
  };
}

/** Hosts hide why a server did not start. So it starts despite wrong settings, and `spawn_agent` names the fault. */
function readCatalog(where: DaemonOptions): Pick<Catalog, "agents" | "promoteAfter"> {
  try {
    return catalogIn(loadSettings(where), where);
  } catch (error) {
    if (!(error instanceof BroodError)) throw error;
    console.error(printable(error.message));
    return { agents: [] };
  }
}

/**
 * Claims this server's inbox, and gives the maker of its tools. Each call has a connection of its own: no idle daemon
 * is kept alive, a call that loses its daemon is not repeated, and the next call finds or starts another.
 */
function outsideTools(where: DaemonOptions): (options: ToolOptions) => Tools {
  const { BROOD_CHILD_ID: child, BROOD_INBOX: named } = where.env;
  const registry = new HostRegistry(where.home);
  const inbox = child ? undefined : registry.claimInbox(named, where.cwd);
  const outside = { told: new Set<string>() };
  let calls = 0;

  async function connected(work: (api: Api) => Promise<string>): Promise<string> {
    try {
      registry.markCalling(++calls > 0);
      const { api, close } = await connectDaemon(where);
      return await work(api).finally(close);
    } finally {
      registry.markCalling(--calls > 0);
    }
  }

  return (given) => {
    const options = { ...given, outside };
    // Describing a tool makes no call.
    const tools = delegationTools({} as Api, options);
    for (const [name, described] of Object.entries(tools)) {
      described.execute = (args, call) =>
        connected(async (api) => {
          const self = child ? { ...(await api.show({ id: child })).child, delegate: true } : undefined;
          call?.signal?.throwIfAborted();
          const tool = delegationTools(api, { ...options, self, inbox: inbox?.() })[name as keyof Tools] as Tool;
          return tool.execute(args, call);
        });
    }
    return tools;
  };
}
