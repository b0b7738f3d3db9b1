import { oneLine } from "../../../failures/printable.js";
import { spelledOut } from "../../../format.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { act } from "../daemon-link.js";
import { printJson, tell } from "../output.js";

export const approveCommand = new BroodCommand("approve", "approve a permission request")
  .description("Allow what a child asks for, once. Exits 4 if the request is no longer open.")
  .requestArgument()
  .option("--always", "also allow the like from now on, in the child's whole tree")
  .json()
  .examples('brood approve "$(brood show docs --json | jq -r .waiting.request)"')
  .action(async (id: string, { always, json }: JsonOptions<{ always?: boolean }>) => {
    const request = await act("answer", { request: id, allow: true, always });
    if (json) return printJson([request]);
    tell(oneLine(`Allowed ${request.asks}`));
    if (always) tell(spelledOut(`From now on, its tree is also allowed to ${request.always}.`));
  });
