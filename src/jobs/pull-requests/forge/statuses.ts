// A commit's statuses, which any CI can set on either forge, and the logs of those that failed.
import type { CiCheck, CommitStatus } from "./kind.js";
import type { Rest } from "./rest.js";

/** More than an agent is shown, so that a secret is cleared before the cut can halve it. */
const KEPT_LOG = 64_000;
const TIME_LIMIT = 60_000;

/** `jobLog` gives the log of a status that the forge's own CI has set. */
export async function statusesOf(
  rest: Rest,
  ref: string,
  jobLog?: (status: CommitStatus) => Promise<string>,
): Promise<CiCheck[]> {
  const statuses = await rest.list<CommitStatus>("commits/{ref}/status", { ref }, { field: "statuses" });
  return statuses.map((status) => {
    const state = status.state ?? status.status;
    return {
      name: status.context,
      state: state === "pending" ? state : state === "failure" || state === "error" ? "failed" : "passed",
      log: async () => `${status.description ?? ""}\n${(await jobLog?.(status)) || (await linkedLog(rest, status))}`,
    };
  });
}

/** The end of a log. One that has expired, or that the token may not read, is empty. */
export async function endOfLog(opening: Promise<ReadableStream | null>): Promise<string> {
  let end = "";
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), TIME_LIMIT);
  const read = async (): Promise<void> => {
    for await (const text of (await opening)?.pipeThrough(new TextDecoderStream(), overdue) ?? [])
      end = (end + text).slice(-KEPT_LOG);
  };
  await Promise.allSettled([read()]);
  clearTimeout(timer);
  return end;
}

/** The plain text that a status links to. It is read only from the forge's own host, and without the token. */
async function linkedLog({ options: { api, signal } }: Rest, { target_url }: CommitStatus): Promise<string> {
  const url = URL.parse(target_url ?? "");
  if (!url || url.hostname !== new URL(api).hostname) return "";
  const opening = fetch(url, { signal, redirect: "error" }).then(async ({ ok, headers, body }) => {
    if (ok && headers.get("content-type")?.startsWith("text/plain")) return body;
    await body?.cancel();
    return null;
  });
  return endOfLog(opening);
}
