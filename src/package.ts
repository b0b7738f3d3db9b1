import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a built file. This module sits one folder below the package's root, as source, built and bundled. */
export function builtFile(path: string): string {
  return fileURLToPath(new URL(`../dist/${path}`, import.meta.url));
}

export function version(): string {
  return manifest().version;
}

export function manifest(): { version: string; peerDependencies: Record<string, string> } {
  return JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
}
