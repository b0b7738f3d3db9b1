import { useEffect, useState } from "preact/hooks";
import type { PageApi, Requests } from "../../src/supervisor/api.js";
import { adoptOfferedToken, token } from "./token.js";

export type ConnectionState = "connected" | "lost" | "refused";
export type Answer<Method extends keyof PageApi> = Awaited<ReturnType<PageApi[Method]>>;

const POLL_AGAIN_MS = 250;
const RETRY_MS = 1000;

/** If one of these is unavailable, that is for git or a forge, and not for the daemon. */
const NEEDING_OTHERS = new Set<keyof PageApi>(["preview", "drop", "rebase", "pr"]);

/** There is no answer yet: the daemon is away, or a poll has found nothing new. */
class NoAnswer extends Error {}

let connection: ConnectionState = "connected";
const watchers = new Set<(connection: ConnectionState) => void>();

/** Calls the daemon once. Rejects with a message for the person. */
export async function call<Method extends keyof PageApi>(
  method: Method,
  request: Requests[Method],
  signal?: AbortSignal,
): Promise<Answer<Method>> {
  const { status, body, isReply } = await post(method, request, signal);
  if (status === 401) adoptOfferedToken();
  const now =
    status === 401 ? "refused" : status === 503 && !(isReply && NEEDING_OTHERS.has(method)) ? "lost" : "connected";
  if (now !== connection) for (const watcher of watchers) watcher(now);
  connection = now;
  if (status === 200) return body.value as Answer<Method>;
  throw new (status === 204 || now !== "connected" ? NoAnswer : Error)(body.message);
}

/** For a call that only looks: makes it until it is answered, through any disconnection. */
export async function persist<Method extends keyof PageApi>(
  method: Method,
  request: () => Requests[Method],
  signal: AbortSignal,
): Promise<Answer<Method>> {
  for (;;) {
    try {
      return await call(method, request(), signal);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      await pause(connection === "connected" ? POLL_AGAIN_MS : RETRY_MS, signal);
    }
  }
}

export function useConnectionState(): ConnectionState {
  const [known, setKnown] = useState(connection);
  useEffect(() => {
    watchers.add(setKnown);
    return () => void watchers.delete(setKnown);
  }, []);
  return known;
}

const HIDDEN_PAUSE_MS = 15_000;

/** Much longer while the tab is hidden, which leaves the browser's few connections to the tabs that are not. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await new Promise<void>((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", end);
      resolve();
    };
    const timer = setTimeout(end, document.hidden ? HIDDEN_PAUSE_MS : milliseconds);
    document.addEventListener("visibilitychange", end);
  });
  signal.throwIfAborted();
}

interface Reply {
  status: number;
  isReply?: true;
  body: { value?: unknown; message?: string };
}

async function post(method: string, request: object, signal: AbortSignal | undefined): Promise<Reply> {
  const headers = { authorization: `Bearer ${token()}`, "content-type": "application/json" };
  try {
    const response = await fetch(`/api/${method}`, { method: "POST", headers, body: JSON.stringify(request), signal });
    return { status: response.status, isReply: true, body: response.status === 204 ? {} : await response.json() };
  } catch {
    signal?.throwIfAborted();
    return { status: 503, body: { message: "The daemon did not answer, so this may not have been done." } };
  }
}
