import type { JSX } from "preact";
import { waitingPhrase } from "../../src/format.js";
import type { Child } from "../../src/records.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { SteadyButton } from "../parts/steady-button.js";
import { HandOver } from "./hand-over.js";

/** Why a live child shows no progress, when that is no cause for alarm. */
export function WaitLine({ child, stalled }: { child: Child; stalled?: boolean }): JSX.Element | null {
  const { busy, errorMessage, run } = useAction();
  const { id, waiting } = child;
  if (!waiting && !stalled) return null;
  if (waiting?.on === "caller") {
    return (
      <div class="quiet" role="status">
        <Icon name="waiting" />
        <span>
          The daemon was restarted. To go on, it needs an environment: that of your <code>brood ui</code>.
        </span>
        <button type="button" class="primary" disabled={busy} onClick={() => run(() => call("proceed", { id }))}>
          Go on
        </button>
        {errorMessage}
      </div>
    );
  }
  return (
    <div class="quiet" role="status">
      <Icon name="waiting" />
      <span>It is {waiting ? waitingPhrase(waiting) : "silent, and has been for some minutes"}.</span>
      {!waiting && (
        <SteadyButton class="link" isOff={busy} onPress={() => run(() => call("cancel", { id }))}>
          Cancel
        </SteadyButton>
      )}
      {waiting?.on === "provider" && waiting.until && <HandOver child={id} />}
      {errorMessage}
    </div>
  );
}
