// Fails if a source file imports against the direction below, or if any files import each other in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** What each folder of src/ may import besides itself. With a "type:" in front, only its types. */
const MAY_IMPORT = {
  "package.ts": [],
  failures: [],
  lifecycle: ["failures"],
  store: ["failures", "lifecycle", "type:patterns"],
  process: ["failures", "package.ts"],
  testing: ["package.ts"],
  config: ["failures", "type:lifecycle"],
  permissions: ["failures", "lifecycle", "config"],
  retelling: ["lifecycle"],
  patterns: ["failures", "lifecycle", "process"],
  tracing: ["lifecycle", "patterns/options.ts", "package.ts"],
  tools: [
    "failures",
    "config",
    "retelling",
    "package.ts",
    "lifecycle/frame.ts",
    "patterns/team.ts",
    "lifecycle/records.ts",
    "type:supervisor",
  ],
  worker: [
    "failures",
    "config",
    "lifecycle",
    "process",
    "patterns",
    "drivers",
    "tools",
    "package.ts",
    "supervisor/lock.ts",
    "supervisor/environment.ts",
  ],
  drivers: [
    "patterns/worktree/git.ts",
    "type:patterns",
    "type:tools",
    "failures",
    "lifecycle",
    "retelling",
    "process",
    "package.ts",
    "type:config",
    "type:permissions",
  ],
  supervisor: [
    "failures",
    "lifecycle",
    "store",
    "process",
    "config",
    "permissions",
    "patterns",
    "tracing",
    "drivers",
    "tools",
    "package.ts",
  ],
  dashboard: ["failures", "package.ts", "process/marker.ts", "type:supervisor"],
  daemon: ["failures", "dashboard", "process", "supervisor", "package.ts", "type:lifecycle"],
  library: ["failures", "type:patterns", "config", "tools", "supervisor", "daemon", "type:lifecycle", "type:drivers"],
  outside: ["failures", "config", "process", "tools", "supervisor", "daemon", "type:lifecycle"],
  editor: [
    "failures",
    "config",
    "daemon",
    "package.ts",
    "lifecycle/records.ts",
    "drivers/acp/controls.ts",
    "type:drivers",
    "type:permissions",
    "type:supervisor",
  ],
  servers: ["daemon", "outside", "editor", "worker", "package.ts"],
  cli: [
    "type:worker",
    "servers/load.ts",
    "permissions/rules.ts",
    "type:patterns",
    "failures",
    "config",
    "daemon",
    "outside",
    "lifecycle/frame.ts",
    "testing",
    "package.ts",
    "lifecycle/records.ts",
    "type:supervisor",
  ],
  "index.ts": [
    "failures",
    "library",
    "type:tools",
    "type:patterns",
    "type:lifecycle",
    "type:drivers",
    "type:supervisor",
  ],
};

const IMPORT = /^(?:import|export) (type )?[^;]*?from "(\.[^"]*)"|\bimport\("(\.[^"]*)"\)/gm;

const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
const imports = new Map(files.map((file) => [file, importsOf(file)]));
const faults = [...files.flatMap(wrongDirections), ...cycles()];

for (const fault of faults) console.error(fault);
console.log(`Checked the imports of ${files.length} files: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;

function importsOf(file) {
  return [...readFileSync(join("src", file), "utf8").matchAll(IMPORT)].map(([, typeOnly, fixed, lazy]) => ({
    target: join(dirname(file), fixed ?? lazy).replace(/\.js$/, ".ts"),
    typeOnly: Boolean(typeOnly),
  }));
}

function wrongDirections(file) {
  const [from] = file.split("/");
  const allowed = [from, ...(MAY_IMPORT[from] ?? [])];
  return imports.get(file).flatMap(({ target, typeOnly }) => {
    const [to] = target.split("/");
    const fine = allowed.includes(to) || allowed.includes(target) || (typeOnly && allowed.includes(`type:${to}`));
    return fine ? [] : [`src/${file} may not import src/${target}`];
  });
}

function cycles() {
  const found = [];
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) found.push(`A cycle: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`);
    else if (!done.has(file)) {
      for (const { target } of imports.get(file) ?? []) visit(target, [...path, file]);
      done.add(file);
    }
  };
  for (const file of files) visit(file, []);
  return found;
}
