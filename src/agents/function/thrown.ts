import { inspect } from "node:util";
import { classify, kindOfStatus } from "../../failures/classify.js";
import { fail, isFailureKind, localErrno, providerFailure, systemFailure } from "../../failures/describe.js";
import { type Failure, RunFailure, sanitize } from "../../failures/index.js";

const SOURCE = "function_error";

/** JavaScript's own complaints quote names from the code, such as `rateLimit`, which say nothing of a provider. */
const BUG = /^Cannot (?:read|set|destructure) propert|^\S+ is not (?:defined|a function|a constructor|iterable)/;

/** Names that only a model's API gives to its errors. */
const MODEL_API = /\b(?:invalid_request_error|AI_APICallError)\b/;

/** The failure that a function agent's throw stands for. */
export function failureOfThrow(error: unknown, at: number): Failure {
  const chain = chainOf(error);
  const stated = chain.find((each) => each instanceof RunFailure);
  if (stated) return statedFailure(stated, at);

  const { status, details, retryAfter } = readSdkError(chain);
  const said = chain.map(textOf).reduce((text, cause) => (text.includes(cause) ? text : `${text}: ${cause}`));
  const text = status && !said.includes(`${status}`) ? `${said} (HTTP ${status})` : said;
  const unknown = fail("unknown", text, placeOf(error));
  const errno = status ? undefined : chain.map(localErrno).find(Boolean);
  if (errno) return systemFailure(errno, text, unknown.hint);
  if (BUG.test(said)) return unknown;

  const words = `${text}; ${details}`;
  const read = classify(words, at);
  // A function may call any server, and most things that are not found are not models.
  const telling = status === 404 && !/model/i.test(words) ? undefined : status;
  const kind = kindOfStatus(telling ?? 0, words) ?? read.kind;
  const resetAt = classify(retryAfter, at).resetAt ?? read.resetAt;
  if (kind === "unknown" && !MODEL_API.test(details)) return unknown;
  return providerFailure({ source: SOURCE, text, at, kind, resetAt });
}

/** Its kind is kept whatever its words are. They are a program's, and so are made safe to show here. */
function statedFailure(error: RunFailure, at: number): Failure {
  const { kind, hint, provider } = error.failure;
  const text = error.message;
  if (!isFailureKind(kind)) {
    return fail("unknown", `${text} (${inspect(kind)} is not a kind of failure.)`, placeOf(error));
  }
  const failure = fail(kind, text, hint ? sanitize(String(hint)) : undefined);
  const resetAt = new Date(error.resetAt ?? provider?.resetAt ?? Number.NaN).getTime();
  const { source = SOURCE, providerId, modelId, remediationUrl: link } = provider ?? {};
  const record = providerFailure({ source: sanitize(source), text, at, resetAt, providerId, modelId, link }).provider;
  return provider || record?.resetAt ? { ...failure, provider: record } : failure;
}

function textOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  const { message, statusText } = error as Record<string, unknown>;
  const text = message ?? statusText;
  return typeof text === "string" ? text : inspect(error, { depth: 2 });
}

/** An error that is no provider's is likely a bug, of which the report is the only trace. */
function placeOf(error: unknown): string | undefined {
  const frames = (error instanceof Error && error.stack?.replace(error.message, "").match(/(?<=^ +at ).*/gm)) || [];
  const place = frames.find((frame) => !/node:|node_modules|<anonymous>\)$/.test(frame));
  return place && `It was thrown at ${sanitize(place.replace(/^async /, ""))}.`;
}

/** What an error, and those that it wraps, tell of a provider's answer. */
interface SdkError {
  status: number | undefined;
  /** Its names, codes and body, which often say more than its message does. They are for reading, not for showing. */
  details: string;
  /** Its `retry-after` headers, as lines of HTTP. */
  retryAfter: string;
}

/** Knows the errors of the OpenAI, Anthropic, Google, Vercel AI and AWS SDKs, of axios and of got, and a Response. */
function readSdkError(chain: unknown[]): SdkError {
  const all = (paths: string[]): unknown[] => chain.flatMap((error) => paths.map((path) => valueAt(error, path)));
  const header = (name: string): string[] =>
    all(HEADERS).flatMap((headers) => {
      const entries = headers instanceof Object && Symbol.iterator in headers ? headers : Object.entries(headers ?? {});
      const found = [...(entries as Iterable<unknown[]>)].find((entry) => String(entry?.[0]).toLowerCase() === name);
      return found ? [`${name}: ${found[1]}`] : [];
    });
  const codes = all(STATUSES).filter((value) => typeof value === "number" || typeof value === "string");
  const details = all(DETAILS).flatMap((value) => (typeof value === "string" ? value.slice(0, LONGEST_DETAIL) : []));
  const status = codes.map(Number).find((code) => code >= 400 && code < 600);
  const retryAfter = [...header("retry-after-ms"), ...header("retry-after")].join(";\n");
  return { status, details: details.join("; "), retryAfter };
}

/** An error and the causes below it, outermost first. Of several attempts, the last is the cause. */
function chainOf(error: unknown): unknown[] {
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
const BODIES = ["error", "error.error", "response.data.error"];
const IN_BODIES = BODIES.flatMap((body) => [`${body}.type`, `${body}.code`, `${body}.message`]);
const DETAILS = ["name", "code", "type", "responseBody", "response.body", "response.data", ...IN_BODIES];

function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((parent, key) => Object(parent)[key], value);
}
