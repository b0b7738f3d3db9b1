import { classify, type Failure, type FailureKind, providerFailure } from "../../../lifecycle/index.js";
import type { Watch, WatchedTurn } from "../dialect.js";
import { dig } from "../json.js";
import type { OpenCodeServer, Retry } from "./http-client.js";
import { type Diagnostic, parseDiagnostic } from "./log-line.js";

type Verdict = "leave" | "wait" | "settle";

const FATAL: FailureKind[] = ["billing", "auth", "model"];
/** How often the context may overflow with no tool call in between. OpenCode would go on compacting for ever. */
const MOST_OVERFLOWS = 4;
const TRANSIENT: FailureKind[] = ["rate_limit", "overloaded", "network"];

/** OpenCode logs every failed attempt alike, so a line is parsed, matched to this turn, and then judged. */
export function watchStderr(watched: WatchedTurn, server: Pick<OpenCodeServer, "retryOf">): Watch {
  const { turn, session, retries } = watched;
  /** The newest line that is not judged yet, and how far the agent had got when it came. */
  let next: { diagnostic: Diagnostic; progress: number } | undefined;
  let judging = false;
  let overflows = 0;

  /** One look-up at a time, so that a flood of lines opens no flood of connections. */
  const judgeNewest = async (): Promise<void> => {
    judging = true;
    while (next && !turn.result) {
      const { diagnostic, progress } = next;
      next = undefined;
      const retry = await server.retryOf(session, turn);
      const failure = failureOf(diagnostic, retry, retries.patience);
      const verdict = judge(diagnostic, retry, retries.patience);
      // Stdout and stderr are read in no fixed order, so an update proves a recovery only if the server agrees.
      const recovered = !retry && retries.progress !== progress;
      if (retries.certain) retries.settle(failure.kind === retries.certain.kind ? failure : retries.certain);
      else if (recovered) continue;
      else if (verdict === "settle") retries.settle(failure);
      else retries.wait(failure, retry?.next);
    }
    judging = false;
  };

  return {
    onNotification(_, params) {
      if (dig(params, "update", "sessionUpdate") === "tool_call") overflows = 0;
    },
    onStderr(line) {
      const diagnostic = parseDiagnostic(line);
      if (!diagnostic || !correlates(diagnostic, watched)) return;
      const verdict = judgeText(diagnostic, retries.patience);
      if (verdict === "leave") {
        if (++overflows >= MOST_OVERFLOWS) retries.settle(failureOf(diagnostic, undefined, retries.patience));
        return;
      }
      retries.latest = failureOf(diagnostic, undefined, retries.patience);
      if (verdict === "settle") retries.certain ??= retries.latest;
      next = { diagnostic, progress: retries.progress };
      if (!judging) void judgeNewest();
    },
  };
}

/** Whether a line is about this turn's own request. */
export function correlates({ session, side, at }: Diagnostic, turn: Pick<WatchedTurn, "session" | "sentAt">): boolean {
  return session === turn.session && !side && at >= turn.sentAt;
}

/** Whether to leave the failure to OpenCode, wait for its retry, or fail the turn. */
export function judge(diagnostic: Diagnostic, retry: Retry | undefined, patience: number): Verdict {
  const byText = judgeText(diagnostic, patience);
  if (byText) return byText;
  if (retry) return retry.next - diagnostic.at > patience ? "settle" : "wait";
  const { kind, resetAt } = classify(diagnostic.text, diagnostic.at);
  if (resetAt !== undefined) return resetAt - diagnostic.at > patience ? "settle" : "wait";
  return TRANSIENT.includes(kind) ? "wait" : "settle";
}

/** The verdicts that no word from its server would change. */
function judgeText({ text, at }: Diagnostic, patience: number): Verdict | undefined {
  const { kind, resetAt } = classify(text, at);
  // OpenCode compacts the conversation, or answers with the error, by itself.
  if (kind === "context_overflow") return "leave";
  const shortWait = resetAt !== undefined && resetAt - at <= patience;
  return FATAL.includes(kind) || (kind === "quota" && !shortWait) ? "settle" : undefined;
}

/** A near attempt is only OpenCode's own back-off, and says nothing of when the limit resets. */
function failureOf({ text, at, providerId, modelId }: Diagnostic, retry: Retry | undefined, patience: number): Failure {
  const resetAt = retry && retry.next - at > patience ? retry.next : undefined;
  return providerFailure({ source: "opencode_stderr", text, at, providerId, modelId, resetAt, link: retry?.link });
}
