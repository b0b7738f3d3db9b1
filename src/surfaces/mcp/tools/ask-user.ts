import { z } from "zod";
import { defineTool } from "./tool.js";
import { waitAtMost } from "./waiting.js";

export const askUser = defineTool({
  describe: () =>
    "Ask the person whom this work is for a question, and get their answer. They may be away, and they see nothing " +
    "of this conversation. Ask only what you cannot find out or decide yourself, and where a wrong guess would cost much.",
  input: {
    question: z.string().describe("The question, with all that they need to answer it"),
    options: z.array(z.string()).optional().describe("Answers to choose from; they may give another"),
  },
  async run(question, call) {
    const answer = await waitAtMost(call, call.promoteAfter, (signal) => call.api.askUser(question, signal));
    if (answer) return call.keep(answer);
    return "They have not answered yet. The answer arrives by itself in a later turn: do not ask again. End your turn now.";
  },
});
