import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { counted } from "../../src/format.js";
import { isLive } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { RequestCard } from "../child/request-card.js";
import { Who } from "../child/requests.js";
import { WaitLine } from "../child/waiting.js";
import type { Board } from "../daemon/board.js";
import { groupByJob } from "../jobs/groups.js";
import { Icon } from "../parts/icon.js";
import { joinWithDots } from "../parts/labels.js";
import { usePortion } from "../parts/portion.js";
import type { ActionName } from "../results/actions.js";
import { Results } from "../results/results.js";
import { isSetback, lineOfStanding } from "../results/task-line.js";
import { addressOf } from "../selection.js";
import { Page } from "../shell/page.js";
import { countOf, type Needs } from "./needs.js";

/** The first screen: what holds a child up, then what went wrong, then what can land. */
export function NeedsPage({ board, needs }: { board: Board; needs: Needs }): JSX.Element {
  const { requests, stranded, failed, ready } = needs;
  const { children } = board;
  const live = children.filter(({ state }) => isLive(state)).length;
  const asked = usePortion(requests, 5);
  const held = usePortion(stranded, 5);
  const work = useWithOutcomes(ready, board);
  const about = joinWithDots(
    requests.length > 0 && counted(requests.length, "request"),
    failed.length > 0 && counted(failed.length, "failure"),
    ready.length > 0 && `${ready.length} ready to merge`,
    live > 0 ? `${live} live` : "no child is live",
  ).replace(/^n/, "N");
  return (
    <Page title={countOf(needs) > 0 ? "Needs you" : "Nothing needs you"} about={about} tools={<NotifyButton />}>
      {requests.length + stranded.length > 0 && (
        <section aria-label="Waiting for you">
          <h3>Waiting for you</h3>
          {asked.shown.map((request) => (
            <div class="asker" key={request.id}>
              <Who child={children.find((one) => one.id === request.child)} />
              <RequestCard request={request} />
            </div>
          ))}
          {asked.more}
          {held.shown.map(({ child }) => (
            <div class="asker" key={child.id}>
              <Who child={child} />
              <WaitLine child={child} />
            </div>
          ))}
          {held.more}
        </section>
      )}
      <Groups title="Failed" standings={failed} board={board} offers={["dismiss", "retry", "mend", "merge"]} />
      <Groups title="Ready to merge" standings={work} board={board} offers={["dismiss", "mend", "merge"]} />
      {countOf(needs) + work.length === 0 && (
        <div class="calm" data-tone="completed">
          <Icon name="completed" />
          <p>Requests, failures and work that is ready to merge appear here.</p>
          <a href={addressOf({ page: "children" })}>See all children</a>
        </div>
      )}
    </Page>
  );
}

/** Work that was ready stays while the page is open, so that its row can tell how its merge went. */
function useWithOutcomes(ready: Standing[], { standings }: Board): Standing[] {
  const seen = useRef(new Set<string>()).current;
  for (const { child } of ready) seen.add(child.id);
  return standings.filter(
    ({ child, dismissed, outcome }) => seen.has(child.id) && !dismissed && !isSetback({ outcome }),
  );
}

function Groups({
  title,
  standings,
  board,
  offers,
}: {
  title: string;
  standings: Standing[];
  board: Board;
  offers: ActionName[];
}): JSX.Element | null {
  const { shown, more } = usePortion(groupByJob(standings), 10);
  if (shown.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {shown.map(({ key, job, project, members }) => (
        <Results
          key={key}
          title={job ? <a href={addressOf({ job, project })}>{printable(job)}</a> : "In no job"}
          lines={members.map(lineOfStanding)}
          job={{ job, project }}
          queue={board.queue}
          offers={offers}
        />
      ))}
      {more}
    </section>
  );
}

function NotifyButton(): JSX.Element | null {
  const [permission, setPermission] = useState(window.Notification?.permission);
  if (permission !== "default") return null;
  return (
    <button type="button" onClick={() => Notification.requestPermission().then(setPermission)}>
      Notify me
    </button>
  );
}
