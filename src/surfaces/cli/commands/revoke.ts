import { spelledOut } from "../../../format.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { act } from "../daemon-link.js";
import { printJson, tell } from "../output.js";

export const revokeCommand = new BroodCommand("revoke", 'withdraw what "always" has granted')
  .description("Withdraw all that `approve --always` has granted in a child's tree. `brood show` lists it.")
  .childArgument("<id>")
  .json()
  .examples("brood revoke docs")
  .action(async (id: string, { json }: JsonOptions) => {
    const revoked = await act("revoke", { id });
    if (json) return printJson([{ revoked }]);
    if (revoked.length === 0) tell("Nothing was granted in its tree.");
    for (const grant of revoked) tell(spelledOut(`Revoked ${grant}`));
  });
