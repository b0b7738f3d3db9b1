import type { JSX } from "preact";
import type { Child, Waiting } from "../../src/lifecycle/records.js";
import { formatTime, waitingPhrase } from "../../src/surfaces/format.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";

export function PermissionCard({ request, waiting }: { request: string; waiting: Waiting }): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  const answer = (allow: boolean, always?: boolean) => () => run(() => call("answer", { request, allow, always }));
  return (
    <section class="card" data-tone="asking" aria-label="Permission request">
      <h3>
        <Icon name="asking" /> It asks for permission
      </h3>
      <pre>{waiting.asks}</pre>
      {waiting.until && <p class="facts">Without an answer it is denied at {formatTime(waiting.until)}.</p>}
      <div class="buttons">
        <button type="button" class="primary" disabled={busy} onClick={answer(true)}>
          Approve
        </button>
        <button type="button" title="The like, in this whole tree" disabled={busy} onClick={answer(true, true)}>
          Always allow
        </button>
        <button type="button" disabled={busy} onClick={answer(false)}>
          Deny
        </button>
      </div>
      {errorMessage}
    </section>
  );
}

/** Why a live child shows no progress, when that is no cause for alarm. */
export function WaitLine({ child, stalled }: { child: Child; stalled?: boolean }): JSX.Element | null {
  const { busy, errorMessage, run } = useAction();
  const { id, waiting } = child;
  if (!waiting && !stalled) return null;
  return (
    <div class="quiet" role="status">
      <Icon name="waiting" />
      <span>It is {waiting ? waitingPhrase(waiting) : "silent, and has been for some minutes"}.</span>
      {!waiting && (
        <button type="button" class="link" disabled={busy} onClick={() => run(() => call("cancel", { id }))}>
          Cancel
        </button>
      )}
      {errorMessage}
    </div>
  );
}
