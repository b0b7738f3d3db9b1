import type { Command } from "commander";
import { loadServers } from "../../servers/load.js";
import { examples } from "../options.js";

export function addAcp(program: Command): void {
  program
    .command("acp")
    .summary("be an editor's agent, wrapped around another")
    .description(
      "Speak the Agent Client Protocol on stdin and stdout, to Zed or another editor. " +
        "The agent inside can delegate, and a usage limit is an error in place of a hang.",
    )
    .option("-a, --agent <name>", "the agent to run")
    .addHelpText("after", examples("brood acp", "brood acp -a claude"))
    .action(acp);
}

async function acp({ agent }: { agent?: string }): Promise<void> {
  const { serveEditor } = await loadServers().acp();
  await serveEditor(agent);
}
