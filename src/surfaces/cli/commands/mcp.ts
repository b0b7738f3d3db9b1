import type { Command } from "commander";
import { loadServers } from "../../servers/load.js";
import { examples } from "../options.js";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .summary("serve the delegation tools to an agent that you start")
    .description(
      "Serve the delegation tools over MCP on stdin and stdout, to Claude Code, Codex, OpenCode or an editor. " +
        "Reports go to the inbox $BROOD_INBOX, or to one of this server's own.",
    )
    .addHelpText("after", examples("claude mcp add brood -- brood mcp", "codex mcp add brood -- brood mcp"))
    .action(mcp);
}

async function mcp(): Promise<void> {
  const { serveMcp } = await loadServers().mcp();
  serveMcp();
}
