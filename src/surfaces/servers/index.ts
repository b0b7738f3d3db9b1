// The parts of `brood` that serve. They are built into a bundle of their own, which the other commands never load.
import type { WorkerCommand } from "../../agents/remote/worker/main.js";
import type { Surfaces } from "../../supervisor/daemon/daemon.js";
import type { Tether } from "../../supervisor/daemon/no-daemon.js";

export const servers = {
  daemon: async (home: string) => (await import("../../supervisor/daemon/election.js")).runDaemon(home, loadSurfaces),
  async tether(home: string): Promise<Tether> {
    return (await import("../../supervisor/daemon/no-daemon.js")).tether(home, await loadSurfaces());
  },
  async worker(command: WorkerCommand, say: (line: string) => void): Promise<void> {
    const { runWorker } = await import("../../agents/remote/worker/main.js");
    await runWorker(command, say, (await loadSurfaces()).tools.openServer);
  },
  mcp: () => import("../mcp/outside/serve.js"),
  acp: () => import("../editor/serve.js"),
};

export async function loadSurfaces(): Promise<Surfaces> {
  return {
    tools: (await import("../mcp/child-tools.js")).childTools,
    openDashboard: async (folder, admit) => (await import("../dashboard/dashboard.js")).openDashboard(folder, admit),
  };
}
