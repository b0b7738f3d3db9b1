import type { JSX } from "preact";
import { isLive } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { useDraft } from "../parts/draft.js";
import { submitOnControlEnter } from "../parts/keys.js";
import { FollowUpNote } from "./follow-up-note.js";

export function Composer({ standing }: { standing: Standing }): JSX.Element {
  const { id, state } = standing.child;
  const placeholder = standing.step === "unblock" ? "Answer it, and it goes on" : "Send a follow-up";
  const [prompt, setPrompt] = useDraft(followUpDraft(id));
  const { busy, errorMessage, run } = useAction();
  const idle = busy || prompt.trim() === "";

  function send(event: Event, now: boolean): void {
    event.preventDefault();
    if (idle) return;
    run(async () => {
      await call("send", { id, prompt, now });
      setPrompt((typed) => (typed === prompt ? "" : typed));
    });
  }

  return (
    <form class="composer" onSubmit={(event) => send(event, false)}>
      <div class="field">
        <textarea
          rows={1}
          aria-label="Follow-up"
          placeholder={placeholder}
          value={prompt}
          onInput={(event) => setPrompt(event.currentTarget.value)}
          onKeyDown={submitOnControlEnter}
        />
        {isLive(state) && !idle && (
          <button type="button" title="Without waiting for its turn to end" onClick={(event) => send(event, true)}>
            Send now
          </button>
        )}
        <button type="submit" class="primary" title="Ctrl-Enter" disabled={idle}>
          Send
        </button>
      </div>
      {!idle && <FollowUpNote standing={standing} />}
      {errorMessage}
    </form>
  );
}

export function followUpDraft(child: string): string {
  return `follow-up ${child}`;
}
