import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Child, isLive } from "../../src/records.js";
import { Changes } from "../changes/changes.js";
import type { Board } from "../daemon/board.js";
import { useActivity } from "../daemon/polls.js";
import { Raw } from "../transcript/markdown.js";
import { Transcript } from "../transcript/transcript.js";
import { Composer } from "./composer.js";
import { FailureCard } from "./failure-card.js";
import { Grants } from "./grants.js";
import { Heading } from "./heading.js";
import { Queued } from "./queued.js";
import { Requests } from "./requests.js";
import { Timeline } from "./timeline.js";
import { WaitLine } from "./waiting.js";

type View = "Transcript" | "Changes" | "Timeline";

/** Finished work opens on its changes and anything else on its transcript, until the person chooses a view. */
export function ChildPane({ child, board }: { child: Child; board: Board }): JSX.Element {
  const { id, run, state, waiting, worktree } = child;
  const standing = board.standings.find((one) => one.child.id === id);
  const [chosen, setChosen] = useState<View>();
  const [raw, setRaw] = useState(false);
  const usual = useMemo(
    (): View => (state === "completed" && (worktree || standing?.merge) ? "Changes" : "Transcript"),
    [id],
  );
  const hasChanges = worktree !== undefined || standing?.merge !== undefined || usual === "Changes";
  const views: View[] = hasChanges ? ["Transcript", "Changes", "Timeline"] : ["Transcript", "Timeline"];
  const view = views.find((name) => name === chosen) ?? usual;
  const activity = useActivity([child])[id];
  return (
    <section class="child" aria-labelledby="child-name">
      <Heading key={`heading ${id}`} child={child} outcome={standing?.outcome} board={board} activity={activity} />
      <div class="views">
        {views.map((name) => (
          <button type="button" key={name} aria-pressed={name === view} onClick={() => setChosen(name)}>
            {name}
          </button>
        ))}
        {view !== "Timeline" && (
          <button
            type="button"
            class="raw"
            title="Text as it was written"
            aria-pressed={raw}
            onClick={() => setRaw(!raw)}
          >
            Raw
          </button>
        )}
      </div>
      <Raw.Provider value={raw}>
        {view === "Transcript" && <Transcript key={id} child={child} board={board} />}
        {view === "Changes" && standing && <Changes key={id} standing={standing} queue={board.queue} />}
        {view === "Timeline" && <Timeline child={child} board={board} />}
      </Raw.Provider>
      <div class="dock" key={`dock ${id}`}>
        {state === "failed" && view !== "Changes" && standing && <FailureCard key={run} standing={standing} />}
        <Requests child={child} board={board} />
        {isLive(state) && !waiting?.request && <WaitLine child={child} stalled={activity?.stalled} />}
        {child.granted && <Grants id={id} granted={child.granted} />}
        {child.unread > 0 && <Queued child={child} board={board} />}
        {standing && <Composer standing={standing} />}
      </div>
    </section>
  );
}
