import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Request } from "../../src/features/events/index.js";
import { printable } from "../../src/lifecycle/failures/printable.js";
import type { Requests } from "../../src/supervisor/api.js";
import { formatTime, partsOf, spelledOut } from "../../src/surfaces/format.js";
import { call } from "../daemon/calls.js";
import { useAnswer } from "../daemon/polls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { Code } from "../transcript/code.js";

interface Answering {
  request: Request;
  busy: boolean;
  answer(reply: Omit<Requests["answer"], "request">): void;
}

export function RequestCard({ id }: { id: string }): JSX.Element | null {
  const { busy, errorMessage, run } = useAction();
  const request = useAnswer("requests", {}).answer?.find((open) => open.id === id);
  if (!request) return null;
  const answer: Answering["answer"] = (reply) => run(() => call("answer", { request: id, ...reply }));
  const isQuestion = request.kind === "question";
  const Body = isQuestion ? Question : Permission;
  return (
    <section class="card" data-tone="asking" aria-label={isQuestion ? "Question" : "Permission request"}>
      <h3>
        <Icon name="asking" /> {isQuestion ? "It has a question" : "It asks for permission"}
      </h3>
      <Body request={request} busy={busy} answer={answer} />
      {request.until && (
        <p class="facts">
          Without an answer it is {isQuestion ? "left to the agent" : "denied"} at {formatTime(request.until)}.
        </p>
      )}
      {errorMessage}
    </section>
  );
}

function Permission({ request, busy, answer }: Answering): JSX.Element {
  const parts = partsOf(request).map(([name, value]) => `${name}: ${value}`);
  return (
    <>
      <pre>{spelledOut(parts.join("\n"))}</pre>
      {request.diff && <Code text={spelledOut(request.diff.trimEnd())} language="diff" />}
      <p class="facts">{spelledOut(`It works in ${request.cwd}. "Always" lets its whole tree ${request.always}`)}</p>
      <div class="buttons">
        <button type="button" class="primary" disabled={busy} onClick={() => answer({ allow: true })}>
          Approve
        </button>
        <button type="button" disabled={busy} onClick={() => answer({ allow: true, always: true })}>
          Always allow
        </button>
        <button type="button" disabled={busy} onClick={() => answer({ allow: false })}>
          Deny
        </button>
      </div>
    </>
  );
}

function Question({ request: { asks, options }, busy, answer }: Answering): JSX.Element {
  const [text, setText] = useState("");
  const submit = (event: Event): void => {
    event.preventDefault();
    answer({ text });
  };
  return (
    <>
      <pre>{printable(asks)}</pre>
      {options && (
        <div class="buttons">
          {options.map((option, at) => (
            <button type="button" key={at} disabled={busy} onClick={() => answer({ text: option })}>
              {printable(option)}
            </button>
          ))}
        </div>
      )}
      <form class="buttons" onSubmit={submit}>
        <input
          aria-label="Your answer"
          placeholder="Your answer"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" class="primary" disabled={busy || text.trim() === ""}>
          Answer
        </button>
        <button type="button" disabled={busy} onClick={() => answer({ allow: false })}>
          Leave it to the agent
        </button>
      </form>
    </>
  );
}
