import module from "node:module";
import { builtFile } from "../../package.js";
import type * as bundle from "./index.js";

/** One file, read whole: it loads in half the time of its modules, and an upgrade cannot replace a part of it. */
export function loadServers(): typeof bundle.servers {
  // Node 20 has no such cache.
  (module as { enableCompileCache?(): unknown }).enableCompileCache?.();
  return module.createRequire(import.meta.url)(builtFile("servers.cjs")).servers;
}
