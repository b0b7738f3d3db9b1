import { createRequire } from "node:module";
import { BroodError } from "../../lifecycle/index.js";
import { manifest } from "../../package.js";

/** Throws the one command to run, unless Temporal's SDK is installed. It weighs 275 MB, so a plain install leaves it out. */
export function requireTemporal(): void {
  const { resolve } = createRequire(import.meta.url);
  const packages = manifest().peerDependencies;
  try {
    for (const name of Object.keys(packages)) resolve(name);
  } catch {
    const all = Object.entries(packages).map(([name, version]) => `${name}@${version}`);
    const where = import.meta.url.includes("/lib/node_modules/") ? " --global" : "";
    const command = `npm install${where} ${all.join(" ")}`;
    throw new BroodError("usage", `Remote workers need Temporal's SDK. Install it beside broodkit:\n  ${command}`);
  }
}
