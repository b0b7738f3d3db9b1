import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Environment } from "../lifecycle/driver.js";

export type Where = { env: Environment; cwd: string };

/** The absolute path of a program, found as a shell in `cwd` would find it. */
export function findProgram(program: string, { env, cwd }: Where): string | undefined {
  const searched = env.PATH ? env.PATH.split(delimiter) : [];
  const folders = program.includes("/") ? ["."] : searched;
  return folders.map((folder) => resolve(cwd, folder, program)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
