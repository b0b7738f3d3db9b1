import type { JSX, TargetedSubmitEvent } from "preact";
import { useState } from "preact/hooks";
import { call } from "../daemon/calls.js";
import { useAnswer } from "../daemon/polls.js";
import { ErrorMessage, useAction } from "../parts/action.js";
import { AgentOptions } from "../parts/agent-options.js";

export const GO_ON = "Go on from where the work stopped, without repeating finished steps, and give the whole result.";

/** Gives the work of a child that has failed, or is parked, to another agent. It stands among other buttons. */
export function HandOver({ child }: { child: string }): JSX.Element {
  const [isChoosing, setChoosing] = useState(false);
  return (
    <>
      <button type="button" aria-expanded={isChoosing} onClick={() => setChoosing(!isChoosing)}>
        Use another agent
      </button>
      {isChoosing && <Successor child={child} />}
    </>
  );
}

function Successor({ child }: { child: string }): JSX.Element {
  const { answer: catalog, error } = useAnswer("agents", {});
  const { busy, errorMessage, run } = useAction();
  function onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const agent = [form.get("agent"), String(form.get("model")).trim()].filter(Boolean).join(":");
    run(() => call("send", { id: child, prompt: GO_ON, agent }));
  }
  if (error) return <ErrorMessage message={error} />;
  return (
    <form class="buttons successor" onSubmit={onSubmit}>
      <select name="agent" aria-label="Agent to take over" required>
        <option value="">Choose an agent</option>
        <AgentOptions catalog={catalog} />
      </select>
      <input name="model" aria-label="Its model" placeholder="Model (optional)" autocomplete="off" />
      <button type="submit" disabled={busy}>
        Hand over
      </button>
      {errorMessage}
    </form>
  );
}
