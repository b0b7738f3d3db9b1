import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import type { Hit } from "../../src/features/search/index.js";
import { counted } from "../../src/format.js";
import type { Board } from "../daemon/board.js";
import { useAnswer } from "../daemon/polls.js";
import { ErrorMessage } from "../parts/action.js";
import { Choice } from "../parts/choice.js";
import { joinWithDots, moment } from "../parts/labels.js";
import { goTo, linkTo, type Place } from "../selection.js";
import { Page } from "../shell/page.js";

const MOST_HITS = 100;
const PERIODS = { "": "Any time", "24h": "Last 24 hours", "7d": "Last 7 days", "30d": "Last 30 days" };
const KINDS: Record<Hit["kind"], string> = { prompt: "Prompt", text: "Message", tool: "Tool call" };

export function SearchPage({ place, board }: { place: Place; board: Board }): JSX.Element {
  const { text = "", job, since } = place;
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.value = text;
    field.current?.focus();
  }, [text]);
  const search = (change: Place): void => goTo({ ...place, text: field.current?.value.trim(), ...change });
  const jobs = Object.fromEntries(board.standings.flatMap(({ child }) => (child.job ? [[child.job, child.job]] : [])));
  function onSubmit(event: Event): void {
    event.preventDefault();
    search({});
  }
  return (
    <Page title="Search" about="Prompts, messages and the titles of tool calls, the newest first.">
      <form class="buttons search" onSubmit={onSubmit}>
        <input ref={field} type="search" aria-label="Words to find" placeholder="Words to find" />
        <Choice
          label="Job"
          value={job ?? ""}
          options={{ "": "Any job", ...jobs }}
          onChoose={(job) => search({ job })}
        />
        <Choice label="Period" value={since ?? ""} options={PERIODS} onChoose={(since) => search({ since })} />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {text && <Hits key={[text, job, since].join()} text={text} job={job} since={since} />}
    </Page>
  );
}

function Hits({ text, job, since }: { text: string; job?: string; since?: string }): JSX.Element {
  const { answer: hits, error } = useAnswer("search", { text, job, since, limit: MOST_HITS });
  if (error) return <ErrorMessage message={error} />;
  return (
    <>
      <p class="facts" role="status">
        {hits ? summaryOf(hits.length) : "Searching…"}
      </p>
      <ul class="list">
        {hits?.map(({ child, name, run, at, kind, snippet }, index) => (
          <li key={index}>
            <p class="who">
              <a href={linkTo(child)}>{printable(name ?? child)}</a>{" "}
              <span>{joinWithDots(KINDS[kind], run > 1 && `run ${run}`, moment(at))}</span>
            </p>
            <p class="snippet">{highlighted(printable(snippet), text)}</p>
          </li>
        ))}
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
