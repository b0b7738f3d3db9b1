import type { Report } from "../../lifecycle/index.js";
import type { Api, Requests } from "../../supervisor/api.js";
import { accept, type Spawn, type SpawnOptions } from "./handle.js";
import type { Typed, TypedReport } from "./schema.js";

export interface Run {
  <Output>(options: Typed<SpawnOptions, Output>): Promise<TypedReport<Output>>;
  (options: SpawnOptions): Promise<Report>;
}

/** `agent` takes over from the one that they had. An `env` is never stored, so give it again. */
export type RetryOptions = Pick<SpawnOptions, "agent" | "env">;

export function runOn(spawn: Spawn): Run {
  return (async (options: SpawnOptions) => {
    const child = await spawn(options);
    const result = await child.wait();
    return result.state === "background" ? child.wait() : result;
  }) as Run;
}

export async function retry(api: Api, request: Requests["retry"]): Promise<Report[]> {
  const resumed = await api.retry(request);
  return Promise.all(resumed.map(({ id, run }) => reportOf(api, { id, run, env: request.env })));
}

/** Only a foreground wait can give a Child. */
export async function reportOf(api: Api, request: Omit<Requests["wait"], "foreground">): Promise<Report> {
  return (await accept(api, await api.wait(request))) as Report;
}
