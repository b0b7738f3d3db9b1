// Builds dist/: the library as ES modules with types, the command as one CommonJS file, which starts faster, and the
// dashboard's page.
import { spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

const compiled = spawnSync("node_modules/.bin/tsc", { stdio: "inherit" });
process.exitCode = compiled.status ?? 1;

await build({
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/brood.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  // Its CommonJS build hides its requires from a bundler.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  inject: ["scripts/lazy-segmenter.mjs"],
  minifyWhitespace: true,
  minifySyntax: true,
  define: { "import.meta.url": "bundleUrl" },
  banner: {
    js: '#!/usr/bin/env node\n"use strict";\nconst bundleUrl = require("node:url").pathToFileURL(__filename).href;',
  },
  logLevel: "warning",
});
chmodSync("dist/brood.cjs", 0o755);

await build({
  entryPoints: ["web/index.html", "web/icon.svg", "web/main.tsx", "web/main.css"],
  outdir: "dist/web",
  bundle: true,
  minify: true,
  format: "esm",
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
});
