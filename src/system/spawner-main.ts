// The program of a supervisor's spawner. Once the supervisor has let go of it or died, it ends its commands and exits.
import { codeOf, messageOf } from "../failures/errors.js";
import { type BriefCommand, runBriefCommand } from "./brief-command.js";
import type { SpawnerAnswer, SpawnerOrder } from "./spawner.js";

const running = new Map<string, AbortController>();

process.on("message", (order: SpawnerOrder) => ("run" in order ? run(order.run) : running.get(order.abort)?.abort()));
process.on("disconnect", () => {
  for (const command of running.values()) command.abort();
});
// Any answer shows that it is ready.
answer({ marker: "" });

async function run(command: BriefCommand): Promise<void> {
  const [{ marker }, controller] = [command.proof, new AbortController()];
  running.set(marker, controller);
  const result = await runBriefCommand(command, controller.signal).then(
    (output) => ({ output }),
    (error: unknown) => ({ error: { message: messageOf(error), code: codeOf(error) } }),
  );
  running.delete(marker);
  answer({ marker, ...result });
}

/** With the supervisor gone, there is nobody to tell of a failure to send. */
function answer(message: SpawnerAnswer): void {
  process.send?.(message, undefined, {}, () => undefined);
}
