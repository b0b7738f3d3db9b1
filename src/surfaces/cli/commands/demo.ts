import type { Command } from "commander";
import { examples } from "../options.js";

export function addDemo(program: Command): void {
  program
    .command("demo")
    .summary("see it work, with no account")
    .description("Watch a lead and its children for ten seconds. The agents are scripted, and the home is temporary.")
    .addHelpText("after", examples("brood demo"))
    .action(async () => (await import("../demo/demo.js")).demo());
}
