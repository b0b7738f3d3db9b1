import { loadServers } from "../../servers/load.js";
import { BroodCommand } from "../command.js";

export const mcpCommand = new BroodCommand("mcp", "serve the delegation tools to an agent that you start")
  .description(
    "Serve the delegation tools over MCP on stdin and stdout, to Claude Code, Codex, OpenCode or an editor. " +
      "Reports go to the inbox $BROOD_INBOX, or to one of this server's own.",
  )
  .examples("claude mcp add brood -- brood mcp", "codex mcp add brood -- brood mcp")
  .action(async () => (await loadServers().mcp()).serveMcp());
