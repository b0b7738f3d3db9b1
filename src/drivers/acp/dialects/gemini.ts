import type { Dialect, Launch } from "../dialect.js";

export async function gemini(_: Launch): Promise<Dialect> {
  return {};
}
