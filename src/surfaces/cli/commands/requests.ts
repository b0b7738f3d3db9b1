import { pendingOf } from "../../pending.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { print, printJson, stdout, tell } from "../output.js";
import { requestWithCommands } from "../view/requests.js";

export const requestsCommand = new BroodCommand("requests", "list what waits for your answer")
  .description("List the open permission requests and questions, oldest first, with all that you need to decide.")
  .json()
  .examples("brood requests")
  .linkedAction(async (link, { json }: JsonOptions) => {
    if (json) return printJson(await link.ask("requests", {}));
    const open = await link.persist(async (api) => pendingOf(api, (await api.list({})).children));
    if (open.length === 0) return tell("No requests are open.");
    await print(open.map((pending) => requestWithCommands(pending, stdout)).join("\n\n"));
  });
