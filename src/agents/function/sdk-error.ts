/** What an error, and those that it wraps, tell of a provider's answer. */
interface SdkError {
  status: number | undefined;
  /** Its names, codes and body, which often say more than its message does. They are for reading, not for showing. */
  details: string;
  /** Its `retry-after` headers, as lines of HTTP. */
  retryAfter: string;
}

/** Knows the errors of the OpenAI, Anthropic, Google, Vercel AI and AWS SDKs, of axios and of got, and a Response. */
export function readSdkError(chain: unknown[]): SdkError {
  const all = (paths: string[]): unknown[] => chain.flatMap((error) => paths.map((path) => valueAt(error, path)));
  const header = (name: string): string[] =>
    all(HEADERS).flatMap((headers) => {
      const entries = headers instanceof Object && Symbol.iterator in headers ? headers : Object.entries(headers ?? {});
      const found = [...(entries as Iterable<unknown[]>)].find((entry) => String(entry?.[0]).toLowerCase() === name);
      return found ? [`${name}: ${found[1]}`] : [];
    });
  return {
    status: all(STATUSES)
      .map((value) => (typeof value === "number" || typeof value === "string" ? Number(value) : 0))
      .find((status) => status >= 400 && status < 600),
    details: all(DETAILS)
      .flatMap((value) => (typeof value === "string" ? value.slice(0, LONGEST_DETAIL) : []))
      .join("; "),
    retryAfter: [...header("retry-after-ms"), ...header("retry-after")].join(";\n"),
  };
}

/** An error and the causes below it, outermost first. Of several attempts, the last is the cause. */
export function chainOf(error: unknown): unknown[] {
  const chain = [error];
  while (chain.length < LONGEST_CHAIN) {
    const { cause, lastError, errors } = Object(chain.at(-1));
    const next: unknown = cause ?? lastError ?? (Array.isArray(errors) ? errors.at(-1) : undefined);
    if (next === undefined || next === null || chain.includes(next)) break;
    chain.push(next);
  }
  return chain;
}

const LONGEST_CHAIN = 8;
const LONGEST_DETAIL = 4096;

const STATUSES = ["status", "statusCode", "response.status", "response.statusCode", "$metadata.httpStatusCode", "code"];
const HEADERS = ["headers", "responseHeaders", "response.headers", "$response.headers"];
const DETAILS = [
  ...["name", "code", "type", "responseBody", "response.body", "response.data"],
  ...["error", "error.error", "response.data.error"].flatMap((body) =>
    ["type", "code", "message"].map((field) => `${body}.${field}`),
  ),
];

function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((parent, key) => Object(parent)[key], value);
}
