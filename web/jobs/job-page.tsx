import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { totalUsage } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { Choice } from "../parts/choice.js";
import { EmptyState } from "../parts/empty-state.js";
import { joinWithDots, moment, usageLabel } from "../parts/labels.js";
import { Results } from "../results/results.js";
import { Page } from "../shell/page.js";
import { countOutcomes, Progress } from "./progress.js";

export function JobPage({ name, project, board }: { name: string; project?: string; board: Board }): JSX.Element {
  const [stage, setStage] = useState("");
  const members = board.standings.filter((one) => one.child.job === name && one.project === project);
  // "Merge all" must mean all, so nothing is offered while some of the job may still be on its way.
  if (!board.isWhole) return <EmptyState title="Loading…" />;
  if (!members[0]) return <EmptyState title="There is no such job" />;
  const spent = usageLabel(totalUsage(members.map(({ child }) => child.treeUsage)));
  const stages = Object.fromEntries(countOutcomes(members).map(([each, count]) => [each, `${count} ${each}`]));
  const options = { "": `All ${members.length}`, ...(stage && { [stage]: `0 ${stage}` }), ...stages };
  return (
    <Page title={printable(name)} about={joinWithDots(moment(members[0].child.createdAt), spent, project)}>
      <Progress members={members} />
      <Results
        title={<Choice label="Rows to show" value={stage} options={options} onChoose={setStage} />}
        standings={members.filter((one) => !stage || one.outcome === stage)}
        board={board}
        offers={["cancel", "retry", "mend", "merge"]}
      />
    </Page>
  );
}
