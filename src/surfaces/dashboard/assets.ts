import { readFileSync } from "node:fs";
import { builtFile } from "../../package.js";

export type Assets = ReadonlyMap<string, { type: string; body: Buffer }>;

const FILES = [
  ["/", "index.html", "text/html"],
  ["/main.js", "main.js", "text/javascript"],
  ["/main.css", "main.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

/** All that is served without a token, by path. Read once, since an upgrade replaces the package under a daemon. */
export function loadAssets(): Assets {
  return new Map(
    FILES.map(([path, file, type]) => [
      path,
      { type: `${type}; charset=utf-8`, body: readFileSync(builtFile(`web/${file}`)) },
    ]),
  );
}
