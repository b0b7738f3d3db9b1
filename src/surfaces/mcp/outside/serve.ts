import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { findHome } from "../../../config/home.js";
import { loadSettings } from "../../../config/settings.js";
import { workingDirectory } from "../../../config/working-directory.js";
import { BroodError, printable } from "../../../lifecycle/index.js";
import type { Catalog } from "../../../supervisor/api.js";
import { catalogIn } from "../../../supervisor/catalog.js";
import type { DaemonOptions } from "../../../supervisor/daemon/client.js";
import { mcpServerFor } from "../mcp-server.js";
import { callLimitOf } from "../tools/index.js";
import { hostCallLimit } from "./call-limit.js";
import { outsideTools } from "./tools.js";

/** Serves the delegation tools on stdin and stdout. A closed stdin aborts every call, and nothing else keeps us alive. */
export function serveMcp(): void {
  const where = { home: findHome(process.env), env: process.env, cwd: workingDirectory() };
  const { agents, promoteAfter } = readCatalog(where);
  const toolsWith = outsideTools(where);
  const transport = new StdioServerTransport();
  let opening: JSONRPCMessage | undefined;

  serveStdio(
    () => mcpServerFor(toolsWith({ agents, promoteAfter: callLimitOf(promoteAfter, hostCallLimit(opening)) })),
    { transport },
  );
  // The descriptions state the limit, so the host must be known before the SDK asks for a server.
  const deliver = transport.onmessage;
  transport.onmessage = (message: JSONRPCMessage): void => {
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
