import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import type { Report } from "../../src/records.js";
import { Verdict } from "../changes/verdict.js";
import { Icon, type IconName } from "../parts/icon.js";
import { joinWithDots, moment, outcomeIcon, usageLabel, withLocalTimes } from "../parts/labels.js";
import { isSetback } from "../results/task-line.js";
import { linkTo } from "../selection.js";
import { Output } from "./code.js";
import { Collapsible } from "./collapsible.js";
import type { Entry } from "./excerpt.js";
import { Markdown } from "./markdown.js";
import { ToolView } from "./tool.js";

interface Props {
  entry: Entry;
  /** Of the children, by id. */
  names: ReadonlyMap<string, string>;
  /** Whether its run is still going. */
  live: boolean;
}

/** Drawn again only when a message is added to it, or its run ends. */
export function EntryView(props: Props): JSX.Element {
  const { kind, first, last } = props.entry;
  return useMemo(
    () => (
      <div class="entry" data-kind={kind} data-first={first}>
        <Content {...props} />
      </div>
    ),
    [last, props.live],
  );
}

function Content({ entry, names, live }: Props): JSX.Element {
  const { kind, text, data, at } = entry;
  // A function agent's data can be anything.
  const { from, plan } = Object(data);
  switch (kind) {
    case "text":
      return <Markdown text={text} />;
    case "thought":
      return <FoldedText text={text} />;
    case "tool":
      return <ToolView call={Object(data)} text={text} live={live} />;
    case "report":
      return <ReportView report={data as Report} names={names} />;
    case "outcome":
      return <Outcome report={data as Report} />;
    case "prompt":
      return (
        <>
          <p class="facts">{joinWithDots(from ? `From ${names.get(from) ?? from}` : "Prompt", moment(at))}</p>
          <p class="verbatim">{printable(text)}</p>
        </>
      );
    case "notice":
      return Array.isArray(plan) ? <Plan steps={plan} /> : <Notice text={text} />;
  }
}

/** What follows its first line is evidence, such as a check's output. */
function Notice({ text }: { text: string }): JSX.Element {
  const [summary = "", ...rest] = text.trim().split("\n");
  return (
    <>
      <p class="facts">{withLocalTimes(summary)}</p>
      {rest.length > 0 && <Output text={rest.join("\n")} />}
    </>
  );
}

function ReportView({ report, names }: { report: Report; names: Props["names"] }): JSX.Element {
  const { child, state, text, agent } = report;
  return (
    <div class="report" data-tone={toneOf(report)}>
      <p class="byline">
        <Icon name="report" />
        <span>
          Report from <a href={linkTo(child)}>{names.get(child) ?? child}</a>
        </span>
        <span class="state">{state === "completed" ? (report.outcome ?? state) : state}</span>
        <span class="facts">{joinWithDots(agent, usageLabel(report.usage))}</span>
      </p>
      {report.state === "failed" && <p class="verbatim">{withLocalTimes(report.error.message)}</p>}
      <ReportText text={text} />
    </div>
  );
}

/** Markdown, folded if it is long. */
export function ReportText({ text }: { text: string }): JSX.Element {
  return text.length <= 600 ? <Markdown text={text} /> : <FoldedText text={text} />;
}

function FoldedText({ text }: { text: string }): JSX.Element {
  return (
    <Collapsible
      summary={<span class="summary-line">{printable(text.slice(0, 300))}</span>}
      body={() => <Markdown text={text} />}
    />
  );
}

function Outcome({ report }: { report: Report }): JSX.Element {
  const { run, state, usage, warnings, worktree, merge } = report;
  const failure = report.state === "failed" ? report.error : undefined;
  return (
    <>
      <p class="rule" data-tone={toneOf(report)} title={failure?.message}>
        <Icon name={toneOf(report)} />{" "}
        {joinWithDots(`Run ${run} ${state}`, failure?.kind, usageLabel(usage), worktree?.branch)}
      </p>
      {merge && (
        <div class="outcome facts">
          <Verdict merge={merge} />
        </div>
      )}
      {warnings?.map((warning) => (
        <p key={warning} class="facts verbatim">
          {printable(warning)}
        </p>
      ))}
    </>
  );
}

/** A run may complete with work that is kept out. */
function toneOf({ state, outcome }: Report): IconName {
  return state === "completed" && outcome && isSetback({ outcome }) ? outcomeIcon(outcome) : state;
}

function Plan({ steps }: { steps: ({ content?: unknown; status?: unknown } | null)[] }): JSX.Element {
  return (
    <ol class="plan" aria-label="Plan">
      {steps.map((step, index) => (
        <li key={index} data-tone={String(step?.status)}>
          <Icon
            name={step?.status === "completed" ? "completed" : step?.status === "in_progress" ? "waiting" : "pending"}
          />
          {printable(String(step?.content ?? ""))}
        </li>
      ))}
    </ol>
  );
}
