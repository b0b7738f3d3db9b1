import { constants } from "node:os";
import { classify, kindOfStatus } from "./classify.js";
import { messageOf, RunFailure } from "./errors.js";
import type { Failure, FailureKind, ProviderRecord } from "./failure.js";
import { canBeReset } from "./reset-time.js";
import { sanitize } from "./sanitize.js";
import { systemLimitIn } from "./system-limits.js";

/** A failure that is safe to show. The hint is taken as it is, so it must be our own words. */
export function fail(kind: FailureKind, message: string, hint: string = HINTS[kind]): Failure {
  // Whatever was being started, its usual hint would mislead.
  const limit = kind === "launch" || kind === "unknown" ? systemLimitIn(message) : undefined;
  return { kind, message: sanitize(message) || "No reason was given.", hint: limit ?? hint };
}

/** The error to throw for a failure that `fail` has made safe to show. */
export function runFailure(kind: FailureKind, message: string, hint?: string): RunFailure {
  return new RunFailure(fail(kind, message, hint));
}

/** The failure that a thrown value stands for. */
export function failureOf(error: unknown): Failure {
  if (error instanceof RunFailure) return error.failure;
  const message = messageOf(error);
  const errno = localErrno(error);
  return errno ? systemFailure(errno, message) : fail(classify(message, 0).kind, message);
}

/** An error of this machine's is never a provider's, whatever its words or the path in it. */
export function systemFailure(errno: string, message: string, hint?: string): Failure {
  return fail("unknown", message.includes(errno) ? message : `${errno}: ${message}`, ERRNO_HINTS[errno] ?? hint);
}

export function isFailureKind(kind: string): kind is FailureKind {
  return Object.hasOwn(HINTS, kind);
}

/** A model provider's error, unsanitized. Times are epoch milliseconds. */
interface Evidence {
  source: string;
  text: string;
  at: number;
  /** Where these are known, they outrank what the text says. */
  kind?: FailureKind;
  status?: number;
  resetAt?: number;
  /** The agent's `TZ`, in which it writes clock times. */
  timeZone?: string;
  providerId?: string;
  modelId?: string;
  link?: string;
}

/** A failure with the safe record of the provider's error. */
export function providerFailure(evidence: Evidence): Failure {
  const { source, text, at, status = 0, timeZone, providerId, modelId, link = "" } = evidence;
  const read = classify(text, at, timeZone);
  const failure = fail(evidence.kind ?? kindOfStatus(status, text) ?? read.kind, text);
  const resetAt = [evidence.resetAt, read.resetAt].find((time) => canBeReset(time, at));
  const remediationUrl = REMEDIATION_URL.exec(`${link} ${text}`)?.[0];
  const provider: ProviderRecord = {
    source,
    ...(providerId && { providerId: sanitize(providerId) }),
    ...(modelId && { modelId: sanitize(modelId) }),
    message: failure.message,
    occurredAt: new Date(at).toISOString(),
    ...(resetAt && { resetAt: new Date(resetAt).toISOString() }),
    ...(remediationUrl && { remediationUrl }),
  };
  return { ...failure, provider };
}

/** The whole of a URL, which punctuation may follow: never the start or the end of a longer one. */
const REMEDIATION_URL = /(?<![^\s"'(<])https:\/\/opencode\.ai\/workspace\/[\w-]{1,64}\/go(?=[.,;!)]{0,2}(?:[\s"'>]|$))/;

const NETWORK = /^E(?:CONN(?:REFUSED|RESET|ABORTED)|TIMEDOUT|(?:HOST|NET)(?:UNREACH|DOWN)|NETRESET)$/;

/**
 * The name of an error of this machine's own, such as "ENOSPC". Nothing for one of the network's. Node has no name
 * for some, EDQUOT among them, and gives only their number.
 */
export function localErrno(error: unknown): string | undefined {
  const { code, errno, syscall } = Object(error) as NodeJS.ErrnoException;
  const known = Object.entries(constants.errno);
  const [name] = known.find(([each]) => each === code) ?? known.find(([, number]) => -number === errno) ?? [];
  return name && NETWORK.test(name) && !String(syscall).startsWith("spawn") ? undefined : name;
}

/** For a disk that takes no more. `fail` knows the hints for the limits on files, processes and memory. */
const ERRNO_HINTS: Partial<Record<string, string>> = {
  EDQUOT: "This user's disk quota is used up. Free some space, then send a follow-up.",
  ENOSPC: "The disk is full. Free some space, then send a follow-up.",
};

const HINTS: Record<FailureKind, string> = {
  quota: "Wait for the limit to reset, or use another agent or model.",
  rate_limit: "Try again later, run fewer children at once, or use another agent or model.",
  billing: "Add credit with the provider, or use another agent or model.",
  auth: "Sign in with the agent's own command, or check its API key.",
  model: "Choose a model that the agent offers and your account may use.",
  overloaded: "Try again later, or use another agent or model.",
  network: "Check the connection, any proxy, and the provider's address in the agent's settings.",
  context_overflow: "Start a new child with a smaller task, or use a model with a larger context.",
  refusal: "The model declined. Reword the prompt, or use another model.",
  truncated: "Send a follow-up that asks it to go on, or ask for less at once.",
  empty: "Send a follow-up that asks for the result.",
  denied: "Send a follow-up that says how to go on. A new child can be given leave with --allow or --approve-all.",
  invalid_output: "Send a follow-up that asks for the right shape, or loosen the schema.",
  check: "Read the check's output. Its work is kept, and is checked again after its next turn.",
  review: "Read the findings. Its work is kept, and is reviewed again after its next turn.",
  blocked: "It starts by itself once that task has landed.",
  launch: "Check that the agent is installed, and that its command starts in a terminal.",
  crashed: "Send a follow-up to go on from its transcript.",
  protocol: "Check that the agent's command speaks ACP on stdout, and that the agent is up to date.",
  timeout: "Send a follow-up to go on, or allow more time with --timeout.",
  stalled: "Send a follow-up to go on, or allow a longer silence.",
  budget: "Raise the limit, or give it a smaller task.",
  interrupted: "Send a follow-up to go on from its transcript.",
  unknown: "`brood logs` shows what the child did before it failed.",
};
