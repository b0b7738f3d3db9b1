import type { JSX, TargetedSubmitEvent } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "./daemon/calls.js";
import { useAnswer } from "./daemon/polls.js";
import { ErrorMessage, useAction } from "./parts/action.js";
import { AgentOptions } from "./parts/agent-options.js";
import { submitOnControlEnter } from "./parts/keys.js";
import { select } from "./selection.js";

export function StartDialog({ onClose }: { onClose(): void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const { answer: catalog, error } = useAnswer("agents", {});
  const { busy, errorMessage, run } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const filled = [...new FormData(event.currentTarget)].filter(([, value]) => value !== "");
    run(async () => {
      const { child } = await call("spawn", { prompt: "", typed: true, ...Object.fromEntries(filled) });
      select(child.id);
      dialog.current?.close();
    });
  }

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="start-title">
      <form onSubmit={onSubmit}>
        <h2 id="start-title">Start a child</h2>
        <label class="wide">
          Prompt
          <textarea name="prompt" rows={5} required placeholder="What should it do?" onKeyDown={submitOnControlEnter} />
        </label>
        <label>
          Agent
          <select name="agent">
            <option value="">The default</option>
            <AgentOptions catalog={catalog} />
          </select>
        </label>
        <label>
          Permissions
          <select name="permissions">
            <option value="">As in the settings</option>
            <option value="approve-reads">Approve reads</option>
            <option value="approve-all">Approve all</option>
            <option value="deny-all">Deny all</option>
          </select>
        </label>
        <label>
          Name
          <input name="name" placeholder="Optional" autocomplete="off" />
        </label>
        <label>
          Folder
          <input name="cwd" placeholder="Where brood ui was run" autocomplete="off" />
        </label>
        {errorMessage ?? (error && <ErrorMessage message={error} />)}
        <div class="buttons wide">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button type="submit" class="primary" disabled={busy}>
            Start
          </button>
        </div>
      </form>
    </dialog>
  );
}
