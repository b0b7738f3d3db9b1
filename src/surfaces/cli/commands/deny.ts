import { oneLine } from "../../../failures/printable.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { act } from "../daemon-link.js";
import { printJson, tell } from "../output.js";

export const denyCommand = new BroodCommand("deny", "deny a permission request")
  .description("Refuse what a child asks for, or leave its question to it. Exits 4 if the request is no longer open.")
  .requestArgument()
  .option("--reason <text>", "tell the agent why, and let it go on another way")
  .json()
  .examples('brood deny p3f9c2a1 --reason "Use the staging database"')
  .action(async (id: string, { reason, json }: JsonOptions<{ reason?: string }>) => {
    const request = await act("answer", { request: id, allow: false, reason });
    if (json) return printJson([request]);
    tell(oneLine(`${request.kind === "question" ? "Left to the agent:" : "Denied"} ${request.asks}`));
  });
