import { oneLine, printable } from "../../../failures/printable.js";
import type { Requests } from "../../../supervisor/api.js";
import type { Trial } from "../../../supervisor/methods/init.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { EXIT_CODES } from "../exit-codes.js";
import { collect } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { answerTo, canAsk } from "../question.js";
import { indent } from "../view/text.js";

const OUTPUT_LINES = 20;

export const initCommand = new BroodCommand("init", "work out this project's settings, and try them")
  .description(
    "Work out how this project is set up and tested, and which agents are installed. Write that to " +
      ".brood/config.json, keeping what is there, trust it, and try it in a new worktree.",
  )
  .option("--check <command>", "the command that must pass before work lands")
  .option("--setup <command>", "the command that prepares a new worktree")
  .option("-a, --agent <name>", "the agent that does the work")
  .option("--review <agent[:model]>", "the agent that must approve it")
  .option("--fallback <agent[:model]>", "an agent that takes over at a usage limit", collect)
  .option("--no-sandbox", "have `work` run agents unconfined")
  .option("-y, --yes", "ask nothing, and trust what the file has already")
  .json()
  .examples("brood init", "brood init --check 'make test' --review claude --yes")
  .linkedAction(async (link, { json, sandbox, ...given }: JsonOptions<Requests["init"]>) => {
    const request = { ...given, sandbox: sandbox === false ? false : undefined };
    const asks = !json && !given.yes && canAsk();
    let proposal = await link.ask("init", { ...request, dryRun: true });
    if (asks && !proposal.hasCheck) {
      const answer = await answerTo("Which command runs this project's tests? ");
      if (answer === undefined) return decline();
      request.check = answer || undefined;
      proposal = await link.ask("init", { ...request, dryRun: true });
    }
    const found = proposal.toolchains[0] ? `, for ${proposal.toolchains.join(" and ")}` : "";
    if (!json) await print(`${oneLine(proposal.file)}${found}:\n\n${indent(printable(proposal.text).trimEnd())}\n `);
    if (asks && !/^(?:y|yes|)$/i.test((await answerTo("Write and trust these settings? [Y/n] ")) ?? "no"))
      return decline();

    const settings = await link.act("init", { ...request, yes: given.yes || asks });
    if (!json) await print("They are written and trusted. Trying them in a new worktree of the last commit.");
    const trials = await link.ask("tryOut", {});
    const failed = trials.find(({ fault }) => fault);
    if (failed || !settings.hasCheck) process.exitCode = EXIT_CODES.failed;
    if (json) return printJson([{ ...settings, trials }]);
    await print([...trials.flatMap(trialLines), advice(failed, settings.hasCheck)].join("\n"));
  });

function decline(): void {
  process.exitCode = EXIT_CODES.cancelled;
  tell("Nothing was written.");
}

function trialLines({ setting, command, fault, output = "" }: Trial): string[] {
  const { green, red, dim } = stdout.colors;
  if (!fault) return [`${green("✓")} ${setting}: ${oneLine(command)}`];
  const end = printable(output).split("\n").slice(-OUTPUT_LINES).join("\n");
  return [`${red("✗")} ${setting}: ${oneLine(command)} ${fault}`, ...(end ? [dim(indent(end))] : [])];
}

function advice(failed: Trial | undefined, hasCheck: boolean): string {
  if (!hasCheck) return "No command for the tests was found. Give one: brood init --check COMMAND";
  if (!failed) return "Next: brood plan GOAL, or write a checklist yourself. Then: brood work plan.md";
  if (/read-only file system|EROFS/i.test(failed.output ?? ""))
    return "The sandbox kept it from writing. Add that folder to sandbox.write, then run: brood init --yes";
  const flag = failed.setting === "merge.check" ? "--check" : "--setup";
  return `A worktree has only what is committed. Commit what it needs, or give another command: brood init ${flag} COMMAND`;
}
