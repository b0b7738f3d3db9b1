import { Option } from "commander";
import { BroodCommand, type JsonOptions } from "../command.js";
import type { JobOption } from "../options.js";
import { print, printJson, stdout } from "../output.js";
import { statusLines } from "../view/status.js";

type Options = JsonOptions<JobOption & { markdown?: boolean }>;

export const statusCommand = new BroodCommand("status", "say where each task of a job stands")
  .description(
    "Print a line for each task of a job. What needs a person comes first, with its reason and the command that moves it on. " +
      "Then comes what has landed, the riskiest first.",
  )
  .option("--job <name>", "that job (default: this project's newest)")
  .addOption(new Option("--markdown", "print it for a colleague, with no secret").conflicts("json"))
  .json()
  .examples("brood status", "brood status --job plan --markdown")
  .linkedAction(async (link, { job, markdown, json }: Options) => {
    if (markdown) return print(await link.ask("statusMarkdown", { job }));
    const morning = await link.ask("status", { job });
    if (json) return printJson(morning.tasks.map(({ task }) => task));
    await print(statusLines(morning, stdout).join("\n"));
  });
