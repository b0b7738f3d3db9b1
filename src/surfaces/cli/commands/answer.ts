import { oneLine } from "../../../failures/printable.js";
import { answerMeant } from "../../answers.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { printJson, tell } from "../output.js";

export const answerCommand = new BroodCommand("answer", "answer a child's question")
  .description("Answer a question that a child has asked. Exits 4 if it is no longer open.")
  .requestArgument()
  .argument("<text>", "your answer, or the number of an option")
  .json()
  .examples('brood answer q3f9c2a1 "Keep the old name as an alias"', "brood answer q3f9c2a1 2")
  .linkedAction(async (link, id: string, typed: string, { json }: JsonOptions) => {
    const question = (await link.ask("requests", {})).find((open) => open.id === id);
    const text = question ? answerMeant(question, typed) : typed;
    const request = await link.act("answer", { request: id, text });
    if (json) await printJson([request]);
    else tell(oneLine(`Answered: ${text}`));
  });
