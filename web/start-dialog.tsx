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

type Field = { name: string; value: string; onInput(event: { currentTarget: { value: string } }): void };

const REPEATED = "Nothing was started: this job has had that prompt before, and this is the child that it has for it.";
const RESUMED = "This job has had that prompt before, and its child had not finished. That child goes on.";

/** All that is chosen here stays as it is, also after a start, but for the prompt and the name. */
export function StartDialog({ onClose }: { onClose(): void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const { answer: catalog, error } = useAnswer("agents", {});
  const { busy, errorMessage, run } = useAction();
  const [prompt, setPrompt] = useDraft("start");
  const [notes, setNotes] = useState<string[]>([]);
  const [kept, keep] = useDraft("start options");
  const options: Record<string, string> = JSON.parse(kept || "{}");
  const change = (name: string, value: string): void =>
    keep((now) => JSON.stringify({ ...JSON.parse(now || "{}"), [name]: value }));
  const field = (name: string): Field => ({
    name,
    value: options[name] ?? "",
    onInput: (event) => change(name, event.currentTarget.value),
  });
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const filled = Object.entries(options).map(([name, value]) => [name, value.trim()]);
    const { worktree, sandbox, ...words } = Object.fromEntries(filled.filter(([, value]) => value !== ""));
    const switches = { worktree: worktree && true, sandbox: sandbox && sandbox === "on" };
    run(async () => {
      const started = await call("spawn", { ...words, ...switches, prompt, typed: true });
      select(started.child.id);
      setPrompt("");
      change("name", "");
      const repeated = started.prompt === undefined ? REPEATED : started.child.run > 1 && RESUMED;
      if (repeated || started.notes[0]) setNotes([repeated || "It has started.", ...started.notes]);
      else dialog.current?.close();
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
          <select {...field("agent")}>
            <option value="">The default</option>
            <AgentOptions catalog={catalog} />
          </select>
        </label>
        <label>
          Model
          <input {...field("model")} placeholder="The agent's own" autocomplete="off" />
        </label>
        <label>
          Permissions
          <select {...field("permissions")}>
            <option value="">As in the settings</option>
            <option value="approve-reads">Approve reads</option>
            <option value="approve-all">Approve all</option>
            <option value="deny-all">Deny all</option>
          </select>
        </label>
        <label>
          Sandbox
          <select {...field("sandbox")}>
            <option value="">As in the settings</option>
            <option value="on">Confine it to its folder</option>
            <option value="off">None</option>
          </select>
        </label>
        <label>
          Name
          <input {...field("name")} placeholder="Optional" autocomplete="off" />
        </label>
        <label>
          Job
          <input {...field("job")} placeholder="Optional" autocomplete="off" />
        </label>
        <label>
          Folder
          <input {...field("cwd")} placeholder="Where brood ui was run" autocomplete="off" />
        </label>
        <label class="switch">
          <input
            type="checkbox"
            checked={Boolean(options.worktree)}
            onChange={(event) => change("worktree", event.currentTarget.checked ? "on" : "")}
          />{" "}
          Give it a worktree and a branch
        </label>
        {notes.length > 0 && (
          <p class="wide verbatim" role="status">
            {printable(notes.join("\n"))}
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
