// The parts of `brood` that serve. They are built into a bundle of their own, which the other commands never load.
export const servers = {
  daemon: () => import("../../supervisor/daemon/election.js"),
  tether: () => import("../../supervisor/daemon/no-daemon.js"),
  mcp: () => import("../mcp/outside/serve.js"),
  acp: () => import("../editor/serve.js"),
  worker: () => import("../../agents/remote/worker/main.js"),
};
