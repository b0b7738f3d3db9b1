import { createRequire } from "node:module";
import { BroodError } from "../../failures/errors.js";

/** They weigh 275 MB, so a plain install leaves them out. */
const PACKAGES = {
  "@temporalio/activity": "1.28.0",
  "@temporalio/client": "1.28.0",
  "@temporalio/envconfig": "1.24.0",
  "@temporalio/worker": "1.28.0",
  "@temporalio/workflow": "1.28.0",
};

/** Throws the one command to run, unless Temporal's SDK is installed. */
export function requireTemporal(): void {
  const { resolve } = createRequire(import.meta.url);
  try {
    for (const name of Object.keys(PACKAGES)) resolve(name);
  } catch {
    const all = Object.entries(PACKAGES).map(([name, version]) => `${name}@${version}`);
    const where = import.meta.url.includes("/lib/node_modules/") ? " --global" : "";
    throw new BroodError(
      "usage",
      `Remote workers need Temporal's SDK. Install it beside broodkit:\n  npm install${where} ${all.join(" ")}`,
    );
  }
}
