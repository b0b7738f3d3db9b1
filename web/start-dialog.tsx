import type { JSX, TargetedSubmitEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { printable } from "../src/failures/printable.js";
import { call } from "./daemon/calls.js";
import { useAnswer } from "./daemon/polls.js";
import { ErrorMessage, useAction } from "./parts/action.js";
import { AgentOptions } from "./parts/agent-options.js";
import { useDraft } from "./parts/draft.js";
import { submitOnControlEnter } from "./parts/keys.js";
import { select } from "./selection.js";

export function StartDialog({ onClose }: { onClose(): void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const { answer: catalog, error } = useAnswer("agents", {});
  const { busy, errorMessage, run } = useAction();
  const [prompt, setPrompt] = useDraft("start");
  const [notes, setNotes] = useState<string[]>([]);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const filled = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
    const { worktree, sandbox, ...words } = Object.fromEntries(filled.filter(([, value]) => value !== ""));
    const switches = { worktree: worktree && true, sandbox: sandbox && sandbox === "on" };
    run(async () => {
      const started = await call("spawn", { ...words, ...switches, prompt, typed: true });
      select(started.child.id);
      setPrompt("");
      setNotes(started.notes);
      if (started.notes.length === 0) dialog.current?.close();
    });
  }

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="start-title">
      <form onSubmit={onSubmit}>
        <h2 id="start-title">Start a child</h2>
        <label class="wide">
          Prompt
          <textarea
            name="prompt"
            rows={5}
            required
            placeholder="What should it do?"
            value={prompt}
            onInput={(event) => setPrompt(event.currentTarget.value)}
            onKeyDown={submitOnControlEnter}
          />
        </label>
        <label>
          Agent
          <select name="agent">
            <option value="">The default</option>
            <AgentOptions catalog={catalog} />
          </select>
        </label>
        <label>
          Model
          <input name="model" placeholder="The agent's own" autocomplete="off" />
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
          Sandbox
          <select name="sandbox">
            <option value="">As in the settings</option>
            <option value="on">Confine it to its folder</option>
            <option value="off">None</option>
          </select>
        </label>
        <label>
          Name
          <input name="name" placeholder="Optional" autocomplete="off" />
        </label>
        <label>
          Job
          <input name="job" placeholder="Optional" autocomplete="off" />
        </label>
        <label>
          Folder
          <input name="cwd" placeholder="Where brood ui was run" autocomplete="off" />
        </label>
        <label class="switch">
          <input name="worktree" type="checkbox" /> Give it a worktree and a branch
        </label>
        {notes.length > 0 && (
          <p class="wide verbatim" role="status">
            {printable(["It has started.", ...notes].join("\n"))}
          </p>
        )}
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
