import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { loadSettings } from "../../src/config/settings.js";

export const HOME_FILE = "home/config.json";
export const PROJECT_FILE = "project/.brood/config.json";

/** A home and a project that last for one test. A file's content is text, bytes, or a value to write as JSON. */
export function scratch(files: Record<string, unknown> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "brood-config-")));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const home = join(root, "home");
  const cwd = join(root, "project", "src");
  mkdirSync(cwd, { recursive: true });

  function write(path: string, content: unknown, mode?: number) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    const raw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(root, path), raw ? content : JSON.stringify(content), { mode });
  }

  for (const [path, content] of Object.entries(files)) write(path, content);
  const load = (options: Partial<Parameters<typeof loadSettings>[0]> = {}) =>
    loadSettings({ home, cwd, env: {}, ...options });
  return { root, home, cwd, write, load };
}

export function usageError(message: string) {
  return expect.objectContaining({ code: "usage", message: expect.stringContaining(message) });
}
