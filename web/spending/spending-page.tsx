import type { JSX, TargetedSubmitEvent } from "preact";
import { printable } from "../../src/failures/printable.js";
import type { Spending } from "../../src/features/usage/index.js";
import { counted, formatCost } from "../../src/format.js";
import { totalUsage } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { useAnswer } from "../daemon/polls.js";
import { jobIn, jobOptions, jobValue } from "../jobs/groups.js";
import { ErrorMessage } from "../parts/action.js";
import { Choice } from "../parts/choice.js";
import { joinWithDots, usageLabel } from "../parts/labels.js";
import { goTo, type Place } from "../selection.js";
import { Page } from "../shell/page.js";
import { Chart } from "./chart.js";

const PERIODS = ["12h", "24h", "7d", "30d", "365d", "all"];
const GROUPINGS = { agent: "By agent", model: "By model", job: "By job", project: "By project", day: "By day" };

/** A chart of more days than this has no room for its bars. */
const MOST_DAYS = 365;

export function SpendingPage({ place, board }: { place: Place; board: Board }): JSX.Element {
  const { since: period = "30d", job, project } = place;
  const by = oneOf(GROUPINGS, place.by) ?? "agent";
  const scope = { since: period === "all" ? undefined : period, job, project };
  const { answer: groups = [], error } = useAnswer("usage", { ...scope, by }, board.revision);
  const days = useAnswer("usage", { ...scope, by: "day" }, JSON.stringify(groups)).answer ?? [];
  const runs = days.reduce((sum, day) => sum + day.runs, 0);
  const unpriced = days.reduce((sum, day) => sum + day.unpriced, 0);
  const span = Math.ceil((Date.now() - Date.parse(days[0]?.group ?? "")) / 86_400_000);
  function onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    goTo({ ...place, since: String(new FormData(event.currentTarget).get("since")).trim() });
  }
  return (
    <Page
      title="Spending"
      about={joinWithDots(
        usageLabel(totalUsage(groups)),
        counted(runs, "run"),
        unpriced > 0 && `${unpriced} told no cost`,
      )}
    >
      <form class="buttons search" onSubmit={onSubmit}>
        <label>
          Period <input key={period} name="since" defaultValue={period} list="periods" size={6} autocomplete="off" />
        </label>
        <datalist id="periods">
          {PERIODS.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
        <button type="submit">Show</button>
        <Choice
          label="Job"
          value={jobValue(place)}
          options={jobOptions(board.standings, place)}
          onChoose={(value) => goTo({ ...place, ...jobIn(value) })}
        />
        <Choice label="Grouping" value={by} options={GROUPINGS} onChoose={(by) => goTo({ ...place, by })} />
      </form>
      {error && <ErrorMessage message={error} />}
      {days[0] && <Chart days={days} span={Math.min(Math.max(span, 6), MOST_DAYS)} />}
      <div class="results">
        <Ledger by={by} groups={groups} />
      </div>
    </Page>
  );
}

function Ledger({ by, groups }: { by: string; groups: Spending[] }): JSX.Element {
  const most = Math.max(...groups.map(({ costUsd = 0 }) => costUsd));
  return (
    <table class="ledger">
      <thead>
        <tr>
          {[by, "Runs", "Tokens in", "Tokens out", "Cost"].map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      {groups.map(({ group, project, runs, inputTokens, outputTokens, costUsd, estimated }) => (
        <tbody key={`${group} ${project}`}>
          <tr>
            <th scope="row">
              {printable([group ?? `No ${by}`, project].filter(Boolean).join(" in "))}
              {costUsd ? <span class="share" style={{ width: `${(100 * costUsd) / most}%` }} /> : undefined}
            </th>
            <td>{runs.toLocaleString()}</td>
            <td>{inputTokens?.toLocaleString()}</td>
            <td>{outputTokens?.toLocaleString()}</td>
            <td>{costUsd ? formatCost(costUsd, 0.01, estimated) : "not told"}</td>
          </tr>
        </tbody>
      ))}
    </table>
  );
}

function oneOf<Options extends object>(options: Options, value = ""): keyof Options | undefined {
  return Object.hasOwn(options, value) ? (value as keyof Options) : undefined;
}
