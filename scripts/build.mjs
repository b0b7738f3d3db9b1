// Builds dist/: the library as ES modules with types; the command and its servers as CommonJS bundles, which start
// faster; and the dashboard's page.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, relative } from "node:path";
import { build } from "esbuild";

const PRELUDE = '"use strict";\nconst bundleUrl = require("node:url").pathToFileURL(__filename).href;';

/** Scripts and agents call these many times. Node reads a whole bundle before it runs any of it, so they have a small one. */
const FREQUENT = ["ps", "run", "send", "wait"];

const common = { bundle: true, metafile: true, logLevel: "warning" };
const forNode = {
  ...common,
  platform: "node",
  target: "node20",
  format: "cjs",
  minifyWhitespace: true,
  minifySyntax: true,
  // V8 works out each `\p{…}` of a literal as it reads the file, and of a `new RegExp` only when that is reached.
  supported: { "dynamic-import": false, "regexp-unicode-property-escapes": false },
  define: { "import.meta.url": "bundleUrl" },
};

rmSync("dist", { recursive: true, force: true });

const compiled = spawnSync("node_modules/.bin/tsc", { stdio: "inherit" });
process.exitCode = compiled.status ?? 1;

const bundles = await Promise.all([
  buildCommands("commands.cjs"),
  buildCommands("frequent-commands.cjs", onlyCommands(FREQUENT)),
  build({
    ...forNode,
    // From tsc's output: dialects are imported by a pattern that ends in .js, which matches no source file.
    entryPoints: ["dist/surfaces/servers/index.js"],
    outfile: "dist/servers.cjs",
    banner: { js: PRELUDE },
    // Its CommonJS build hides its requires from a bundler.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    // Few homes ever load these.
    external: ["@temporalio/*", "@opentelemetry/*", "@secretlint/*", "ajv", "ajv-formats"],
  }),
  build({
    ...common,
    entryPoints: ["web/index.html", "web/icon.svg", "web/main.tsx", "web/main.css"],
    outdir: "dist/web",
    minify: true,
    format: "esm",
    loader: { ".html": "copy", ".svg": "copy" },
  }),
]);
const choice = `${JSON.stringify(FREQUENT)}.includes(process.argv[2]) ? "./frequent-commands.cjs" : "./commands.cjs"`;
writeFileSync("dist/brood.cjs", `#!/usr/bin/env node\nrequire(${choice});\n`, { mode: 0o755 });
writeFileSync("dist/LICENSES.txt", licencesIn(bundles));

function buildCommands(name, ...plugins) {
  return build({
    ...forNode,
    entryPoints: ["src/surfaces/cli/main.ts"],
    outfile: `dist/${name}`,
    banner: { js: PRELUDE },
    plugins: [inlineValues(/(run-flags|command-names)\.ts$/), ...plugins],
    // Every command would parse these, and few use them.
    external: ["@bomb.sh/tab", "@secretlint/*", "csv-parse", "jsonc-parser", "yaml"],
  });
}

/** Leaves the other commands out of a bundle. */
function onlyCommands(names) {
  const load = ({ path }) => (names.includes(basename(path, ".ts")) ? undefined : { contents: "" });
  return { name: "only-commands", setup: (bundle) => bundle.onLoad({ filter: /cli\/commands\/[^/]+$/ }, load) };
}

/** Puts the values that a module exports in its place, so that a command need not work them out when it starts. */
function inlineValues(filter) {
  async function load({ path }) {
    const values = await import(`../dist/${relative("src", path).replace(/ts$/, "js")}`);
    const lines = Object.entries(values).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
    return { contents: lines.join("\n") };
  }
  return { name: "inline-values", setup: (bundle) => bundle.onLoad({ filter }, load) };
}

/** The terms of every package that is copied into a bundle, which have to travel with it. */
function licencesIn(built) {
  const files = built.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const sections = [...packages].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const terms = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
    if (terms.length === 0) throw new Error(`${name} is bundled, and has no licence file.`);
    return [`${name} ${version}`, ...terms.map((file) => readFileSync(`${folder}/${file}`, "utf8").trim())].join(
      "\n\n",
    );
  });
  return `${sections.join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
