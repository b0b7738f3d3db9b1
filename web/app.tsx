import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isLive } from "../src/lifecycle/records.js";
import type { Listing } from "../src/supervisor/api.js";
import { counted } from "../src/surfaces/format.js";
import { ChildPane } from "./child/pane.js";
import { type ConnectionState, useConnectionState } from "./daemon/calls.js";
import { useListing } from "./daemon/polls.js";
import { EmptyState } from "./parts/empty-state.js";
import { Icon } from "./parts/icon.js";
import { select, useSelected } from "./selection.js";
import { StartDialog } from "./start-dialog.js";
import { Tree } from "./tree/tree.js";

export function App(): JSX.Element {
  const connection = useConnectionState();
  const { listing, error } = useListing();
  const selected = useSelected();
  const [starting, setStarting] = useState(false);
  const children = listing?.children ?? [];
  const live = children.filter(({ state }) => isLive(state)).length;
  const asking = children.filter(({ waiting }) => waiting?.request);
  useEffect(() => {
    document.title = asking.length > 0 ? `(${asking.length}) brood` : "brood";
  }, [asking.length]);

  const start = (
    <button type="button" class="primary" disabled={connection !== "connected"} onClick={() => setStarting(true)}>
      <Icon name="plus" /> Start a child
    </button>
  );
  return (
    <div class="app" data-connection={connection}>
      <header class="masthead">
        <h1>
          <img src="/icon.svg" alt="" /> brood
        </h1>
        {listing && <span class="tally">{`${live} live · ${children.length - live} ended`}</span>}
        {asking[0] && (
          <button type="button" class="asking" onClick={() => select(asking[0]?.id)}>
            {counted(asking.length, "request")}
          </button>
        )}
        {start}
      </header>
      {listing && connection !== "connected" && (
        <p class="banner" role="alert">
          <strong>Disconnected.</strong> <Advice connection={connection} />
        </p>
      )}
      {error && (
        <p class="banner" role="alert">
          <strong>This page has stopped.</strong> {error} Reload it to try again.
        </p>
      )}
      {listing ? <Panes listing={listing} selected={selected} start={start} /> : <Waiting connection={connection} />}
      {starting && <StartDialog onClose={() => setStarting(false)} />}
    </div>
  );
}

function Panes({ listing, selected, start }: { listing: Listing; selected?: string; start: JSX.Element }): JSX.Element {
  if (listing.children.length === 0) {
    return (
      <EmptyState title="No children yet">
        <p>
          Start one here, or with <code>brood run</code>. It appears at once, with all that it delegates.
        </p>
        {start}
      </EmptyState>
    );
  }
  const child = listing.children.find(({ id }) => id === selected);
  return (
    <main class="panes" data-showing={child ? "child" : "tree"}>
      <Tree listing={listing} selected={child?.id} />
      {child ? (
        <ChildPane child={child} listing={listing} />
      ) : (
        <EmptyState title="Choose a child">
          <p>Read its transcript, see who waited on whom, or tell it what to do next.</p>
        </EmptyState>
      )}
    </main>
  );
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
