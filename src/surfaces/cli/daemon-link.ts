import { findHome } from "../../config/home.js";
import { workingDirectory } from "../../config/working-directory.js";
import type { Report } from "../../records.js";
import type { Answers, MethodName, Requests } from "../../supervisor/api.js";
import type { DaemonOptions } from "../../supervisor/daemon/client.js";
import { type Held, Link } from "../../supervisor/daemon/link.js";

export { type Held, hold, Link } from "../../supervisor/daemon/link.js";

type LinkOptions = Pick<DaemonOptions, "start">;

/** Runs a command's work while it is connected to the daemon. */
export async function withLink<Result>(work: (link: Link) => Promise<Result>, options?: LinkOptions): Promise<Result> {
  const link = new Link({ home: findHome(process.env), env: process.env, cwd: workingDirectory(), ...options });
  try {
    return await work(link);
  } finally {
    await link.close();
  }
}

/** `Link.ask`, for a command that makes one call. */
export function ask<Name extends MethodName>(name: Name, request: Requests[Name]): Promise<Answers[Name]> {
  return withLink((link) => link.ask(name, request));
}

/** `Link.act`, for a command that makes one call. */
export function act<Name extends MethodName>(name: Name, request: Requests[Name]): Promise<Answers[Name]> {
  return withLink((link) => link.act(name, request));
}

/** Waits for a report, and holds it until it is acknowledged. Only a foreground wait could give a Child instead. */
export function takeReport(
  link: Link,
  request: Omit<Requests["wait"], "foreground">,
  signal?: AbortSignal,
): Promise<Held<Report>> {
  return link.take((api) => api.wait(request, signal)) as Promise<Held<Report>>;
}

/** Whether this command runs in a child's shell, and so answers to an agent. */
export function isOfChild(): boolean {
  return Boolean(process.env.BROOD_CHILD_ID);
}
