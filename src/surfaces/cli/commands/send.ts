import { BroodCommand, type JsonOptions } from "../command.js";
import { type DaemonOption, daemonOption } from "../hosting.js";
import { fileOption, readPrompt } from "../prompt.js";
import { runAndWait } from "../run-and-wait.js";

interface Options extends JsonOptions, DaemonOption {
  file?: string;
  background?: boolean;
  now?: boolean;
  agent?: string;
  key?: string;
}

export const sendCommand = new BroodCommand("send", "give a child a follow-up")
  .description(
    "Give a child a follow-up, and wait for the run that carries it. " +
      "A live child gets it in its next turn; an ended one is resumed as a new run.",
  )
  .childArgument("<id>")
  .argument("[prompt]", "what to say; read from stdin if left out")
  .addOption(fileOption())
  .option("--background", "print its id and return at once")
  .option("--now", "correct it in the middle of its turn")
  .option("-a, --agent <agent[:model]>", "hand a child that has failed or is parked to this agent or model")
  .option("--key <key>", "give it once, however often this command is run")
  .addOption(daemonOption())
  .json()
  .examples('brood send docs "Mention the new flag too"', 'brood send docs -a claude "continue"')
  .action(async (id: string, argument: string | undefined, options: Options) => {
    const prompt = await readPrompt(argument, options.file);
    const { background, now, agent, key } = options;
    await runAndWait((api) => api.send({ id, prompt, background, now, agent, key }), options);
  });
