import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import type * as Server from "../../outside/serve.js";
import { builtFile } from "../../package.js";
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

/** By a computed path, which keeps the MCP SDK out of the bundle that every command loads. */
async function mcp(): Promise<void> {
  const { serveMcp }: typeof Server = await import(pathToFileURL(builtFile("outside/serve.js")).href);
  serveMcp();
}
