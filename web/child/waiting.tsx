import type { JSX } from "preact";
import type { Child, Waiting } from "../../src/lifecycle/records.js";
import { waitingPhrase } from "../../src/surfaces/cli/view/children.js";
import { moment } from "../../src/surfaces/format.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";

export function PermissionCard({ request, waiting }: { request: string; waiting: Waiting }): JSX.Element {
  const { busy, complaint, run } = useAction();
  const answer = (allow: boolean, always?: boolean) => () => run(() => call("answer", { request, allow, always }));
  return (
    <section class="card" data-mood="asking" aria-label="Permission request">
      <h3>
        <Icon name="asking" /> It asks for permission
      </h3>
      <pre>{waiting.asks}</pre>
      {waiting.until && <p class="facts">Without an answer it is denied at {moment(waiting.until)}.</p>}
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
      {complaint}
    </section>
  );
}

/** Why a live child shows no progress, when that is no cause for alarm. */
export function WaitLine({ child, stalled }: { child: Child; stalled?: boolean }): JSX.Element | null {
  const { busy, complaint, run } = useAction();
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
      {complaint}
    </div>
  );
}
