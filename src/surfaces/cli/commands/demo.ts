import { BroodCommand } from "../command.js";

export const demoCommand = new BroodCommand("demo", "see it work, with no account")
  .description("Watch a night's job and its morning, played by scripted agents in a temporary git repository.")
  .examples("brood demo")
  .action(async () => (await import("../demo/demo.js")).demo());
