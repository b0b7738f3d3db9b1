import { loadServers } from "../../servers/load.js";
import { BroodCommand } from "../command.js";

export const acpCommand = new BroodCommand("acp", "be an editor's agent, wrapped around another")
  .description(
    "Speak the Agent Client Protocol on stdin and stdout, to Zed or another editor. " +
      "The agent inside can delegate, and a usage limit is an error in place of a hang.",
  )
  .option("-a, --agent <name>", "the agent to run")
  .examples("brood acp", "brood acp -a claude")
  .action(async ({ agent }: { agent?: string }) => (await loadServers().acp()).serveEditor(agent));
