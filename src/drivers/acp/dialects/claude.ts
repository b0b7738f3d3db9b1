import type { Dialect, Launch } from "../dialect.js";

export async function claude(_: Launch): Promise<Dialect> {
  return {};
}
