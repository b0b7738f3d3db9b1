import { createRequire } from "node:module";
import { builtFile } from "../../package.js";
import type { servers } from "./index.js";

/** Whether this process may have opened a store, which only they do. */
export let serversLoaded = false;

/** One file, read whole: it loads in half the time of its modules, and an upgrade cannot replace a part of it. */
export function loadServers(): typeof servers {
  serversLoaded = true;
  return createRequire(import.meta.url)(builtFile("servers.cjs")).servers;
}
