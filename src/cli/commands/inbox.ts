import type { Command } from "commander";
import type { Delivery } from "../../lifecycle/records.js";
import type { Api } from "../../supervisor/api.js";
import { hold, type Link, withLink } from "../link.js";
import { examples, type JsonOption, jsonOption } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { framed } from "../view/reports.js";

interface Options extends JsonOption {
  wait?: boolean;
}

export function addInbox(program: Command): void {
  program
    .command("inbox")
    .summary("take your unread reports and messages")
    .description('Print and take the unread reports and messages of the inbox $BROOD_INBOX, or "user".')
    .option("--wait", "if there are none, wait for one")
    .addOption(jsonOption())
    .addHelpText("after", examples("brood inbox --wait"))
    .action((options: Options) => withLink((link: Link) => link.once((api: Api) => inbox(api, options))));
}

/** It does not reconnect: an endless wait would bring back the daemon that someone has just stopped. */
async function inbox(api: Api, { wait, json }: Options): Promise<void> {
  const { value: deliveries, acknowledge } = hold(api, await api.inbox({ wait }));
  if (json) await printJson(deliveries);
  else if (deliveries.length === 0) tell("Nothing unread.");
  else await print(deliveries.map((delivery: Delivery) => framed(delivery, stdout)).join("\n\n"));
  await acknowledge();
}
