import { promisify } from "node:util";
import { type CommanderError, Option } from "commander";
import { findHome } from "../../../config/home.js";
import { frame } from "../../../frame.js";
import { HostRegistry } from "../../mcp/outside/host-registry.js";
import { waitForInbox } from "../../mcp/outside/wait-for-inbox.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { hold, isOfChild, type Link, withLink } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { errorText, print, printJson, stdout, tell } from "../output.js";
import { framed } from "../view/reports.js";

type Options = JsonOptions<{ wait?: boolean; hook?: "claude" }>;

/** The exit code on which Claude Code shows a hook's stderr to its model. It never shows a Stop hook's stdout. */
const WAKE_CLAUDE = 2;

const hookOption = new Option("--hook <host>", "as the host's Stop hook: wake it with the reports of its `brood mcp`");

export const inboxCommand = new BroodCommand("inbox", "take your unread reports and messages")
  .description('Print and take the unread reports and messages of the inbox $BROOD_INBOX, or "user".')
  .option("--wait", "if there are none, wait for one")
  .addOption(hookOption.choices(["claude"]).conflicts("json"))
  .json()
  .examples("brood inbox --wait", "brood inbox --wait --hook claude")
  .exitOverride(onWrongUsage)
  .action((options: Options) =>
    options.hook ? hook(options).catch(failQuietly) : withLink((link) => inbox(link, options)),
  );

/** It does not reconnect: an endless wait would bring back the daemon that someone has just stopped. */
async function inbox(link: Link, { wait, json }: Options): Promise<void> {
  const { value: deliveries, acknowledge } = await link.once(async (api) => hold(api, await api.inbox({ wait })));
  if (json) await printJson(deliveries);
  else if (deliveries.length === 0) tell("Nothing unread.");
  else await print(deliveries.map((delivery) => framed(delivery, stdout)).join("\n\n"));
  await acknowledge();
}

async function hook({ wait = false }: Options): Promise<void> {
  // A child's reports come in its turns, which are ours.
  if (isOfChild()) return;
  const named = process.env.BROOD_INBOX;
  const registry = new HostRegistry(findHome(process.env));
  const inboxes = (): string[] => {
    const registered = registry.inboxes();
    return registered.length === 0 && named ? [named] : registered;
  };
  if (inboxes().length === 0) return;
  if (wait) registry.becomeActiveHook();

  await withLink(async (link) => {
    const { value, acknowledge } = await link.take((api) => waitForInbox(api, registry, inboxes, wait));
    if (value.length === 0) return;
    const writeStderr = promisify<string, void>(process.stderr.write.bind(process.stderr));
    await writeStderr(`${value.map(frame).join("\n\n")}\n`);
    process.exitCode = WAKE_CLAUDE;
    await acknowledge();
  });
}

/** Our usual code for wrong usage would wake the model with the error, after every turn and for ever. */
function failQuietly(error: unknown): void {
  process.exitCode ??= EXIT_CODES.failed;
  tell(`error: ${errorText(error)}`);
}

function onWrongUsage(error: CommanderError): void {
  // Commander has printed the error, and exits with 1 if this returns.
  if (!process.argv.some((argument) => argument.startsWith("--hook"))) throw error;
}
