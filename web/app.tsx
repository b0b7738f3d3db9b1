import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Board, useBoard } from "./daemon/board.js";
import { type ConnectionState, useConnectionState } from "./daemon/calls.js";
import { JobPage } from "./jobs/job-page.js";
import { JobsPage } from "./jobs/jobs-page.js";
import { useAlerts } from "./needs/alerts.js";
import { countOf, type Needs, needsOf } from "./needs/needs.js";
import { NeedsPage } from "./needs/needs-page.js";
import { EmptyState } from "./parts/empty-state.js";
import { Icon } from "./parts/icon.js";
import { SearchPage } from "./search/search-page.js";
import { type Place, usePlace } from "./selection.js";
import { Masthead, sectionOf } from "./shell/masthead.js";
import { SpendingPage } from "./spending/spending-page.js";
import { StartDialog } from "./start-dialog.js";
import { ChildrenPage } from "./tree/children-page.js";

export function App(): JSX.Element {
  const connection = useConnectionState();
  const place = usePlace();
  const isOfJob = sectionOf(place) === "jobs" && Boolean(place.job);
  // The daemon answers one call at a time, so a page that opens on a job asks for that job before the board.
  const [hasJobAnswered, setJobAnswered] = useState(!isOfJob);
  const isJobFirst = isOfJob && connection === "connected";
  const { board, error } = useBoard(place.child ?? place.task, isJobFirst && !hasJobAnswered);
  const [starting, setStarting] = useState(false);
  const needs = useMemo(() => board && needsOf(board), [board]);
  useAlerts(needs, board?.isWhole ?? false);

  const start = (
    <button type="button" class="primary" disabled={connection !== "connected"} onClick={() => setStarting(true)}>
      <Icon name="plus" /> Start a child
    </button>
  );
  return (
    <div class="app" data-connection={connection}>
      <Masthead section={sectionOf(place)} board={board} needed={needs ? countOf(needs) : 0} start={start} />
      {board && connection !== "connected" && (
        <p class="banner" role="alert">
          <strong>Disconnected.</strong> <Advice connection={connection} />
        </p>
      )}
      {error && (
        <p class="banner" role="alert">
          <strong>This page has stopped.</strong> {error} Reload it to try again.
        </p>
      )}
      {isJobFirst || (isOfJob && board) ? (
        <JobPage
          key={`${place.job} ${place.project}`}
          place={place}
          board={board}
          onAnswer={() => setJobAnswered(true)}
        />
      ) : board && needs ? (
        <Page place={place} board={board} needs={needs} start={start} />
      ) : (
        <Waiting connection={connection} />
      )}
      {starting && <StartDialog onClose={() => setStarting(false)} />}
    </div>
  );
}

function Page({
  place,
  board,
  needs,
  start,
}: {
  place: Place;
  board: Board;
  needs: Needs;
  start: JSX.Element;
}): JSX.Element {
  const section = sectionOf(place);
  if (section === "spending") return <SpendingPage place={place} board={board} />;
  if (section === "search") return <SearchPage place={place} board={board} />;
  if (board.standings.length === 0) {
    if (!board.isWhole) return <EmptyState title="Loading…" />;
    return (
      <EmptyState title="No children yet">
        <p>
          Start one here, or with <code>brood run</code>. It appears at once, with all that it delegates.
        </p>
        {start}
      </EmptyState>
    );
  }
  if (section === "children") return <ChildrenPage board={board} selected={place.child} />;
  if (section === "needs") return <NeedsPage board={board} needs={needs} />;
  return <JobsPage board={board} />;
}

function Waiting({ connection }: { connection: ConnectionState }): JSX.Element {
  if (connection === "connected") return <EmptyState title="Loading…" />;
  return (
    <EmptyState title={connection === "lost" ? "Disconnected" : "This page needs a new address"}>
      <p>
        <Advice connection={connection} />
      </p>
    </EmptyState>
  );
}

function Advice({ connection }: { connection: ConnectionState }): JSX.Element {
  return (
    <>
      {connection === "lost" ? "The daemon does not answer." : "An address lasts as long as its daemon."} Run{" "}
      <code>brood ui</code> and open the address that it prints.
    </>
  );
}
