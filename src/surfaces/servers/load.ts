import { createRequire } from "node:module";
import { loadBundle } from "../../code-cache.js";
import { builtFile } from "../../package.js";
import type * as bundle from "./index.js";

/** Set once the servers are loaded. Until then, this process has opened no store. */
export let serversLoaded: typeof bundle.servers | undefined;

/** One file, read whole: it loads in half the time of its modules, and an upgrade cannot replace a part of it. */
export function loadServers(): typeof bundle.servers {
  const file = builtFile("servers.cjs");
  serversLoaded ??= (loadBundle(file, "servers", createRequire(file)) as typeof bundle).servers;
  return serversLoaded;
}
