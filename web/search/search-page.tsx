import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import type { Hit } from "../../src/features/search/index.js";
import { counted } from "../../src/format.js";
import type { Requests } from "../../src/supervisor/api.js";
import type { Board } from "../daemon/board.js";
import { useAnswer } from "../daemon/polls.js";
import { jobIn, jobOptions, jobValue } from "../jobs/groups.js";
import { ErrorMessage } from "../parts/action.js";
import { Choice } from "../parts/choice.js";
import { joinWithDots, moment, nameOf } from "../parts/labels.js";
import { goTo, linkTo, type Place } from "../selection.js";
import { Page } from "../shell/page.js";

const MOST_HITS = 100;
const PERIODS = { "": "Any time", "24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days" };
const KINDS: Record<Hit["kind"], string> = { prompt: "Prompt", text: "Message", tool: "Tool call" };

export function SearchPage({ place, board }: { place: Place; board: Board }): JSX.Element {
  const { text = "", job, project, since } = place;
  const [presses, setPresses] = useState(0);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.value = text;
    field.current?.focus();
  }, [text]);
  const search = (change: Place): void => goTo({ ...place, text: field.current?.value.trim(), ...change });
  function onSubmit(event: Event): void {
    event.preventDefault();
    search({});
    setPresses(presses + 1);
  }
  return (
    <Page title="Search" about="Prompts, messages and the titles of tool calls, the newest first.">
      <form class="buttons search" onSubmit={onSubmit}>
        <input ref={field} type="search" aria-label="Words to find" placeholder="Words to find" />
        <Choice
          label="Job"
          value={jobValue(place)}
          options={jobOptions(board.standings, place)}
          onChoose={(value) => search(jobIn(value))}
        />
        <Choice label="Period" value={since ?? ""} options={PERIODS} onChoose={(since) => search({ since })} />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {text && <Hits key={presses} request={{ text, job, project, since }} board={board} />}
    </Page>
  );
}

function Hits({ request, board }: { request: Requests["search"]; board: Board }): JSX.Element {
  const { answer: hits, error } = useAnswer("search", { ...request, limit: MOST_HITS });
  const children = new Map(board.children.map((child) => [child.id, child]));
  if (error) return <ErrorMessage message={error} />;
  return (
    <>
      <p class="facts" role="status">
        {hits ? summaryOf(hits.length) : "Searching…"}
      </p>
      <ul class="list">
        {hits?.map(({ child: id, name, run, at, kind, snippet }, index) => {
          const child = children.get(id);
          return (
            <li key={index}>
              <p class="who">
                <a href={linkTo(id)}>{child ? nameOf(child) : printable(name ?? id)}</a>{" "}
                <span>{joinWithDots(child?.task)}</span>
              </p>
              <p class="snippet">{highlighted(printable(snippet), request.text)}</p>
              <p class="facts">
                {joinWithDots(KINDS[kind], child?.job, child?.agent, run > 1 && `run ${run}`, moment(at))}
              </p>
            </li>
          );
        })}
      </ul>
    </>
  );
}

function summaryOf(count: number): string {
  if (count === 0) return "Nothing has all of these words.";
  return count < MOST_HITS
    ? counted(count, "match", "matches")
    : `The newest ${MOST_HITS} matches. More words find fewer.`;
}

function highlighted(snippet: string, text: string): (string | JSX.Element)[] {
  const wordsAndGaps = (whole: string): string[] => whole.split(/([\p{L}\p{N}]+)/u);
  const wanted = new Set(wordsAndGaps(text.toLowerCase()));
  return wordsAndGaps(snippet).map((part, at) =>
    at % 2 === 1 && wanted.has(part.toLowerCase()) ? <mark key={at}>{part}</mark> : part,
  );
}
