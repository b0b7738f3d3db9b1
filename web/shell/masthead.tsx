import type { JSX } from "preact";
import { isLive } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { addressOf, type Place } from "../selection.js";

const SECTIONS = { needs: "Needs you", jobs: "Jobs", children: "Children", search: "Search", spending: "Spending" };

export type Section = keyof typeof SECTIONS;

interface Props {
  section: Section;
  board?: Board;
  needed: number;
  start: JSX.Element;
}

export function Masthead({ section, board, needed, start }: Props): JSX.Element {
  const children = board?.children ?? [];
  const live = children.filter(({ state }) => isLive(state)).length;
  return (
    <header class="masthead">
      <h1>
        <img src="/icon.svg" alt="" /> brood
      </h1>
      <nav aria-label="Pages">
        {Object.entries(SECTIONS).map(([page, title]) => (
          <a key={page} href={addressOf({ page })} aria-current={page === section ? "page" : undefined}>
            {title} {page === "needs" && needed > 0 && <span class="count">{needed}</span>}
          </a>
        ))}
      </nav>
      <span class="tally">{board?.isWhole && `${live} live · ${children.length - live} ended`}</span>
      {start}
    </header>
  );
}

export function sectionOf({ page = "", child, job }: Place): Section {
  if (child) return "children";
  if (Object.hasOwn(SECTIONS, page)) return page as Section;
  return job ? "jobs" : "needs";
}
