import { hostname } from "node:os";
import { BroodError } from "../../../lifecycle/index.js";
import type { ToolServer } from "../../tool-server.js";
import { requireTemporal } from "../packages.js";

export interface WorkerCommand {
  queue: string;
  concurrency: number;
  listen: string;
  advertise?: string;
}

/** `brood worker`. The first SIGTERM or Ctrl-C drains it, and the second ends its children. */
export async function runWorker(
  { queue, concurrency, listen, advertise }: WorkerCommand,
  say: (line: string) => void,
  openToolServer: () => Promise<ToolServer>,
): Promise<void> {
  const [, bracketed, plain, port = "0"] = /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(listen) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) > 65_535)
    throw new BroodError("usage", `--listen: expected HOST or HOST:PORT, but got "${listen}".`);
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new BroodError("usage", "--concurrency: expected a whole number from 1.");
  requireTemporal();
  const { work } = await import("./worker.js");
  const name = advertise ?? (["0.0.0.0", "::"].includes(host) ? hostname() : host);
  await work({ queue, concurrency, listen: { host, port: Number(port), advertise: name }, say, openToolServer });
}
