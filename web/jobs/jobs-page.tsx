import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import { totalUsage } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { joinWithDots, moment, usageLabel } from "../parts/labels.js";
import { usePortion } from "../parts/portion.js";
import { addressOf } from "../selection.js";
import { Page } from "../shell/page.js";
import { groupByJob, outcomesOf } from "./groups.js";
import { Progress } from "./progress.js";

export function JobsPage({ board }: { board: Board }): JSX.Element {
  const { shown, more } = usePortion(groupByJob(board.standings.filter(({ child }) => child.job)), 50);
  return (
    <Page title="Jobs">
      {shown.length === 0 && board.isWhole && (
        <p class="aside">
          There are none yet. <code>brood work PLAN</code> makes one, and so does <code>brood run --job NAME</code>.
        </p>
      )}
      <ul class="list">
        {shown.map(({ key, job = "", project, members }) => (
          <li key={key} class="job">
            <div>
              <a href={addressOf({ job, project })}>{printable(job)}</a>
              <p class="facts">{joinWithDots(members[0] && moment(members[0].child.createdAt), project)}</p>
            </div>
            <Progress outcomes={outcomesOf(members)} />
            <p class="facts">{usageLabel(totalUsage(members.map(({ child }) => child.treeUsage)))}</p>
          </li>
        ))}
      </ul>
      {more}
    </Page>
  );
}
