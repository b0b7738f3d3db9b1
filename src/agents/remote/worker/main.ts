import { hostname } from "node:os";
import { findHome } from "../../../config/home.js";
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
  if (host === undefined) throw new BroodError("usage", `--listen: expected HOST or HOST:PORT, but got "${listen}".`);
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new BroodError("usage", "--concurrency: expected a whole number from 1.");
  requireTemporal();
  const { startWorker } = await import("./worker.js");
  const name = advertise ?? (["0.0.0.0", "::"].includes(host) ? hostname() : host);
  const { env } = process;
  const worker = await startWorker({
    home: findHome(env),
    cwd: process.cwd(),
    env,
    queue,
    concurrency,
    listen: { host, port: Number(port), advertise: name },
    say,
    openToolServer,
  });

  let draining = false;
  const onSignal = (): void => {
    say(
      draining
        ? "Ending its children."
        : "Draining: its children finish, and it takes no more. Another signal ends them.",
    );
    (draining ? worker.abandon : worker.drain)();
    draining = true;
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
  await worker.done;
}
