// Fails if a file imports against the rules of docs/architecture.md, or if files or features import each other in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A file of src/ imports only from its own layer and those before it. */
const LAYERS = [
  "package.ts",
  "failures",
  "lifecycle",
  "records.ts",
  "frame.ts",
  "store",
  "config",
  "plans",
  "system",
  "agents",
  "worktrees",
  "features",
  "format.ts",
  "landing",
  "jobs",
  "supervisor",
  "testing",
  "surfaces",
  "index.ts",
];

const layerOf = (file) => LAYERS.indexOf(file.split("/")[1]);
const featureOf = (file) => /^src\/features\/([^/]+)\//.exec(file)?.[1];

/** Each says what is wrong with an import, if it breaks that rule. */
const RULES = [
  ({ from, to }) =>
    from.startsWith("src/") && (layerOf(from) < layerOf(to) || layerOf(to) < 0) && "it points down the list of layers",
  ({ from, to }) => from.startsWith("src/testing/") && !/^src\/(testing\/|package)/.test(to) && "testing/ stands alone",
  ({ from, to }) =>
    featureOf(to) &&
    featureOf(to) !== featureOf(from) &&
    !to.endsWith(`/${featureOf(to)}/index.ts`) &&
    "a feature is reached through its index.ts",
  ({ from, to, typeOnly }) =>
    /^(src\/surfaces|web)\//.test(from) &&
    /^src\/(store|worktrees|features|landing|jobs)\//.test(to) &&
    !typeOnly &&
    "a surface knows only the methods and their records",
  ({ from, to }) =>
    from.startsWith("web/") && to.startsWith("src/surfaces/") && "the page shares nothing with the other surfaces",
];

const IMPORT = /^(?:import|export) (type )?[^;]*?from "(\.[^"]*)"|\bimport\("(\.[^"]*)"\)/gm;

const files = ["src", "web"]
  .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => join(top, file)))
  .filter((file) => /\.tsx?$/.test(file));
const imports = files.flatMap(importsOf);
const betweenFeatures = imports
  .map(({ from, to }) => ({ from: featureOf(from), to: featureOf(to) }))
  .filter(({ from, to }) => from && to && from !== to);
const faults = [...imports.flatMap(brokenRules), ...cycles(imports), ...cycles(betweenFeatures)];

for (const fault of faults) console.error(fault);
console.log(`Checked the imports of ${files.length} files: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;

function importsOf(from) {
  return [...readFileSync(from, "utf8").matchAll(IMPORT)].map(([, typeOnly, fixed, lazy]) => {
    const stem = join(dirname(from), fixed ?? lazy).replace(/\.js$/, "");
    return { from, to: files.includes(`${stem}.tsx`) ? `${stem}.tsx` : `${stem}.ts`, typeOnly: Boolean(typeOnly) };
  });
}

function brokenRules(edge) {
  return RULES.flatMap((rule) => rule(edge) || []).map((why) => `${edge.from} may not import ${edge.to}: ${why}.`);
}

function cycles(edges) {
  const found = [];
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) found.push(`A cycle: ${[...path.slice(path.indexOf(node)), node].join(" -> ")}`);
    else if (!done.has(node)) {
      for (const { from, to } of edges) if (from === node) visit(to, [...path, node]);
      done.add(node);
    }
  };
  for (const { from } of edges) visit(from, []);
  return found;
}
