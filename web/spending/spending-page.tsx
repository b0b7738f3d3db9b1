import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import type { Spending } from "../../src/features/usage/index.js";
import { counted, formatCost } from "../../src/format.js";
import { totalUsage } from "../../src/records.js";
import { useAnswer } from "../daemon/polls.js";
import { ErrorMessage } from "../parts/action.js";
import { Choice } from "../parts/choice.js";
import { joinWithDots, usageLabel } from "../parts/labels.js";
import { goTo, type Place } from "../selection.js";
import { Page } from "../shell/page.js";
import { Chart } from "./chart.js";

const PERIODS = { "7d": "Last 7 days", "30d": "Last 30 days", "90d": "Last 90 days", "365d": "Last year" };
const GROUPINGS = { agent: "By agent", model: "By model", job: "By job", project: "By project", day: "By day" };

export function SpendingPage({ place }: { place: Place }): JSX.Element {
  const since = oneOf(PERIODS, place.since) ?? "30d";
  const by = oneOf(GROUPINGS, place.by) ?? "agent";
  const daily = useAnswer("usage", { by: "day", since });
  const grouped = useAnswer("usage", { by, since });
  const days = daily.answer ?? [];
  const runs = days.reduce((sum, day) => sum + day.runs, 0);
  const unpriced = days.reduce((sum, day) => sum + day.unpriced, 0);
  const error = daily.error ?? grouped.error;
  return (
    <Page
      title="Spending"
      about={joinWithDots(
        usageLabel(totalUsage(days)),
        counted(runs, "run"),
        unpriced > 0 && `${unpriced} told no cost`,
      )}
      tools={<Choice label="Period" value={since} options={PERIODS} onChoose={(since) => goTo({ ...place, since })} />}
    >
      {error && <ErrorMessage message={error} />}
      {daily.answer && <Chart days={daily.answer} span={Number.parseInt(since, 10)} />}
      <div class="results">
        <div class="toolbar">
          <Choice label="Grouping" value={by} options={GROUPINGS} onChoose={(by) => goTo({ ...place, by })} />
        </div>
        <Ledger by={by} groups={grouped.answer ?? []} />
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
      {groups.map(({ group, runs, inputTokens, outputTokens, costUsd, estimated }) => (
        <tbody key={group}>
          <tr>
            <th scope="row">
              {printable(group ?? `No ${by}`)}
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
