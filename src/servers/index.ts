// The parts of `brood` that serve. They are built into a bundle of their own, which the other commands never load.
export const servers = {
  daemon: () => import("../daemon/run.js"),
  tether: () => import("../daemon/tether.js"),
  mcp: () => import("../outside/serve.js"),
  acp: () => import("../editor/serve.js"),
  worker: () => import("../worker/main.js"),
};
