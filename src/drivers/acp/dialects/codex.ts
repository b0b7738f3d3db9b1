import type { Dialect, Launch } from "../dialect.js";

export async function codex(_: Launch): Promise<Dialect> {
  return {};
}
