// The parts of `brood` that serve. They are built into a bundle of their own, which the other commands never load.
import type { WorkerCommand } from "../../agents/remote/worker/main.js";

export const servers = {
  daemon: () => import("../../supervisor/daemon/election.js"),
  tether: () => import("../../supervisor/daemon/no-daemon.js"),
  mcp: () => import("../mcp/outside/serve.js"),
  acp: () => import("../editor/serve.js"),
  async worker(command: WorkerCommand, say: (line: string) => void): Promise<void> {
    const { runWorker } = await import("../../agents/remote/worker/main.js");
    await runWorker(command, say, (await import("../mcp/http-server.js")).openToolServer);
  },
};
