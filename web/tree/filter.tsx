import type { JSX } from "preact";
import { type Child, isLive } from "../../src/records.js";
import { Choice } from "../parts/choice.js";

/** An empty part lets every child through. */
export interface Filter {
  words: string;
  state: string;
  /** A local date, as 2026-01-31. */
  day: string;
}

export const NO_FILTER: Filter = { words: "", state: "", day: "" };

const STATES = { "": "Any state", live: "Live", completed: "Completed", failed: "Failed", cancelled: "Cancelled" };

export function FilterFields({ filter, onChange }: { filter: Filter; onChange(filter: Filter): void }): JSX.Element {
  return (
    <div class="filters">
      <input
        type="search"
        aria-label="Filter"
        placeholder="Filter by name, task, agent or job"
        value={filter.words}
        onInput={(event) => onChange({ ...filter, words: event.currentTarget.value })}
      />
      <Choice
        label="State"
        value={filter.state}
        options={STATES}
        onChoose={(state) => onChange({ ...filter, state })}
      />
      <input
        type="date"
        aria-label="Day"
        value={filter.day}
        onInput={(event) => onChange({ ...filter, day: event.currentTarget.value })}
      />
    </div>
  );
}

/** The children that pass, with those above them, so that each keeps its place in its tree. */
export function matching(children: Child[], filter: Filter): Child[] {
  if (!Object.values(filter).some(Boolean)) return children;
  const passes = testFor(filter);
  const kept = new Set<string | undefined>();
  for (const child of children.toReversed())
    if (kept.has(child.id) || passes(child)) kept.add(child.id).add(child.parent);
  return children.filter(({ id }) => kept.has(id));
}

/** A child belongs to every day from its start to its end. */
function testFor(filter: Filter): (child: Child) => boolean {
  const words = filter.words.toLowerCase().split(/\s+/);
  const [dawn, dusk] = [Date.parse(`${filter.day}T00:00`), Date.parse(`${filter.day}T23:59:59.999`)];
  return ({ id, name, key, agent, model, job, state, waiting, task, createdAt, endedAt }) => {
    if (filter.state && filter.state !== (isLive(state) ? "live" : state)) return false;
    if (filter.day && (Date.parse(createdAt) > dusk || (endedAt ? Date.parse(endedAt) : Date.now()) < dawn))
      return false;
    const about = [id, name, key, agent, model, job, state, waiting?.on, task].join(" ").toLowerCase();
    return words.every((word) => about.includes(word));
  };
}
