import { z } from "zod";
import { defineTool } from "./tool.js";

export const endTask = defineTool({
  describe: () =>
    "Say that your task ends without work to land. Use it in place of a result that only looks done. " +
    "Do not call it when you have done the task: then just end your turn.",
  input: {
    outcome: z
      .enum(["blocked", "unneeded"])
      .describe("blocked: it cannot be done properly, or needs a person first. unneeded: nothing had to change"),
    reason: z.string().describe("Why, in a sentence or two, for the person who reads it later"),
  },
  async run(declaration, { api }) {
    await api.endTask(declaration);
    return "That is recorded. End your turn now.";
  },
});
