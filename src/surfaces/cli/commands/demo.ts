import { BroodCommand } from "../command.js";

export const demoCommand = new BroodCommand("demo", "see it work, with no account")
  .description("Watch a lead and its children for ten seconds. The agents are scripted, and the home is temporary.")
  .examples("brood demo")
  .action(async () => (await import("../demo/demo.js")).demo());
