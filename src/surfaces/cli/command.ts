import { Command, type Option } from "commander";
import { printable } from "../../failures/printable.js";
import { type Link, withLink } from "./daemon-link.js";
import { writeStderr } from "./output.js";
import { refuseIfRepeated, withQuotingAdvice } from "./usage-hints.js";

/** What the action of a command with `.json()` is given. */
export type JsonOptions<Others = unknown> = Others & { json?: boolean };

/** Commander's command, with the settings, arguments and help that ours share. */
export class BroodCommand extends Command {
  constructor(name: string, summary = "") {
    super(name);
    this.summary(summary)
      .enablePositionalOptions()
      .configureOutput({
        writeErr: writeStderr,
        outputError: (text, write) => write(withQuotingAdvice(printable(text))),
      })
      .showHelpAfterError("Add --help to see how it is used.")
      .exitOverride();
  }

  childArgument(name: "<id>" | "<id...>" | "[id]" | "[id...]"): this {
    return this.argument(name, "a child's id or the start of it, its name, or its task's KEY or JOB/KEY");
  }

  requestArgument(): this {
    return this.argument("<request>", "the request's id, as `brood requests` shows it");
  }

  override addOption(option: Option): this {
    super.addOption(option);
    if (option.required || option.optional) refuseIfRepeated(this, option);
    return this;
  }

  addOptions(options: Option[]): this {
    for (const option of options) this.addOption(option);
    return this;
  }

  json(): this {
    return this.option("--json", "print one JSON object a line");
  }

  /** As `action`, for work that is connected to the daemon throughout. */
  linkedAction<Given extends unknown[]>(work: (link: Link, ...given: Given) => Promise<void>): this {
    return this.action((...given) => withLink((link) => work(link, ...(given as Given))));
  }

  examples(...lines: string[]): this {
    return this.addHelpText("after", `\nExample${lines.length > 1 ? "s" : ""}:\n  ${lines.join("\n  ")}`);
  }
}
