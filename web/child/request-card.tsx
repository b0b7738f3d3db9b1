import { Fragment, type JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import type { Request } from "../../src/features/events/index.js";
import { partsOf, spelledOut } from "../../src/format.js";
import type { Requests } from "../../src/supervisor/api.js";
import { call } from "../daemon/calls.js";
import { DiffView } from "../diff/diff-view.js";
import { useAction } from "../parts/action.js";
import { useDraft } from "../parts/draft.js";
import { Icon } from "../parts/icon.js";
import { moment } from "../parts/labels.js";
import { SteadyButton } from "../parts/steady-button.js";

interface Answering {
  request: Request;
  disabled: boolean;
  /** What is typed: an answer, or the reason for a denial. */
  words: string;
  onInput(event: { currentTarget: { value: string } }): void;
  answer(reply: Omit<Requests["answer"], "request">): void;
}

const WISHES: Record<string, string> = {
  execute: "run a command",
  edit: "edit a file",
  read: "read a file",
  delete: "delete a file",
  move: "move a file",
  search: "search",
  fetch: "fetch from the web",
};

/** A request with all that it takes to decide. Nothing typed or pressed for one request reaches another. */
export function RequestCard({ request }: { request: Request }): JSX.Element {
  return <Card key={request.id} request={request} />;
}

function Card({ request }: { request: Request }): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  const [answered, setAnswered] = useState(false);
  const [words, setWords] = useDraft(`reply ${request.id}`);
  const answer: Answering["answer"] = (reply) =>
    run(async () => {
      await call("answer", { request: request.id, ...reply });
      setAnswered(true);
      setWords("");
    });
  const isQuestion = request.kind === "question";
  const wish = Object.entries(WISHES).find(([kind]) => request.asks.startsWith(`${kind}: `))?.[1];
  const Body = isQuestion ? Question : Permission;
  return (
    <section class="card request" data-tone="asking" aria-label={isQuestion ? "Question" : "Permission request"}>
      <h3>
        <Icon name="asking" /> {isQuestion ? "It has a question" : `It asks ${wish ? `to ${wish}` : "for permission"}`}
      </h3>
      <Body
        request={request}
        disabled={busy || answered}
        words={words}
        onInput={(event) => setWords(event.currentTarget.value)}
        answer={answer}
      />
      {request.until && (
        <p class="facts">
          Without an answer it is {isQuestion ? "left to the agent" : "denied"} at {moment(request.until)}.
        </p>
      )}
      {errorMessage}
    </section>
  );
}

function Permission({ request, disabled, words, onInput, answer }: Answering): JSX.Element {
  const { diff, cwd, paths = [], always } = request;
  const [[kind, subject] = ["", ""], ...inputs] = partsOf(request);
  const values = [subject, ...inputs.map(([, value]) => value)];
  const facts = [
    ...inputs,
    ...paths.filter((path) => !values.includes(path)).map((path) => ["path", path]),
    ...(values.includes(cwd) ? [] : [["directory", cwd]]),
  ];
  const deny = (): void => answer({ allow: false, reason: words.trim() || undefined });
  function onSubmit(event: Event): void {
    event.preventDefault();
    if (!disabled) deny();
  }
  return (
    <>
      <pre>{spelledOut(Object.hasOwn(WISHES, kind) ? subject : `${kind}: ${subject}`)}</pre>
      {diff && <DiffView patch={diff} isWhole />}
      <dl>
        {facts.map(([name = "", value = ""], at) => (
          <Fragment key={at}>
            <dt>{spelledOut(name)}</dt>
            <dd>{spelledOut(value)}</dd>
          </Fragment>
        ))}
      </dl>
      {always && (
        <p class="facts verbatim">
          “Always” also grants its whole tree <b>{spelledOut(always)}</b>
        </p>
      )}
      <div class="buttons">
        <SteadyButton class="primary" isOff={disabled} onPress={() => answer({ allow: true })}>
          Approve
        </SteadyButton>
        <SteadyButton isOff={disabled} onPress={() => answer({ allow: true, always: true })}>
          Always allow
        </SteadyButton>
        <form class="reply" onSubmit={onSubmit}>
          <input aria-label="Reason for a denial" placeholder="Why not? (optional)" value={words} onInput={onInput} />
          <SteadyButton isOff={disabled} onPress={deny}>
            Deny
          </SteadyButton>
        </form>
      </div>
    </>
  );
}

function Question({ request: { asks, options }, disabled, words, onInput, answer }: Answering): JSX.Element {
  const idle = disabled || words.trim() === "";
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!idle) answer({ text: words });
  };
  return (
    <>
      <p class="verbatim">{spelledOut(printable(asks))}</p>
      {options && (
        <div class="buttons options">
          {options.map((option, at) => (
            <SteadyButton key={at} isOff={disabled} onPress={() => answer({ text: option })}>
              {spelledOut(printable(option))}
            </SteadyButton>
          ))}
        </div>
      )}
      <div class="buttons">
        <form class="reply" onSubmit={submit}>
          <input aria-label="Your answer" placeholder="Your answer" value={words} onInput={onInput} />
          <button type="submit" class="primary" disabled={idle}>
            Answer
          </button>
        </form>
        <SteadyButton isOff={disabled} onPress={() => answer({ allow: false })}>
          Leave it to the agent
        </SteadyButton>
      </div>
    </>
  );
}
