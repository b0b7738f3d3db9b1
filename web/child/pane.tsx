import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Child, isLive } from "../../src/lifecycle/records.js";
import type { Listing } from "../../src/supervisor/api.js";
import { useActivity, useAnswer } from "../daemon/polls.js";
import { Transcript } from "../transcript/transcript.js";
import { Composer } from "./composer.js";
import { FailureCard } from "./failure-card.js";
import { Heading } from "./heading.js";
import { RequestCard } from "./request-card.js";
import { Timeline } from "./timeline.js";
import { WaitLine } from "./waiting.js";

const VIEWS = ["Transcript", "Timeline"] as const;

export function ChildPane({ child, listing }: { child: Child; listing: Listing }): JSX.Element {
  const [view, setView] = useState<(typeof VIEWS)[number]>("Transcript");
  const { id, run, state, waiting } = child;
  const activity = useActivity([child])[id];
  return (
    <section class="child" aria-labelledby="child-name">
      <Heading key={`heading ${id}`} child={child} listing={listing} activity={activity} />
      <div class="views">
        {VIEWS.map((name) => (
          <button type="button" key={name} aria-pressed={name === view} onClick={() => setView(name)}>
            {name}
          </button>
        ))}
      </div>
      {view === "Transcript" ? (
        <Transcript key={`transcript ${id}`} child={child} listing={listing} />
      ) : (
        <Timeline child={child} listing={listing} />
      )}
      <div class="dock" key={`dock ${id}`}>
        {state === "failed" && <FailureCard key={run} child={child} />}
        {waiting?.request && <OpenRequest key={waiting.request} id={waiting.request} />}
        {isLive(state) && !waiting?.request && <WaitLine child={child} stalled={activity?.stalled} />}
        <Composer child={child} />
      </div>
    </section>
  );
}

function OpenRequest({ id }: { id: string }): JSX.Element | undefined {
  const request = useAnswer("requests", {}).answer?.find((open) => open.id === id);
  return request && <RequestCard request={request} />;
}
