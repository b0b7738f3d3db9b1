import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { formatJobSpending, OUTCOMES } from "../../src/format.js";
import type { MorningTask } from "../../src/jobs/index.js";
import type { Board } from "../daemon/board.js";
import { useAnswer } from "../daemon/polls.js";
import { Choice } from "../parts/choice.js";
import { EmptyState } from "../parts/empty-state.js";
import { joinWithDots, moment } from "../parts/labels.js";
import { chosen } from "../results/chosen.js";
import { Results } from "../results/results.js";
import { lineOfTask } from "../results/task-line.js";
import { addressOf, goTo, type Place } from "../selection.js";
import { Page } from "../shell/page.js";
import { BranchCard } from "./branch-card.js";
import { OrderGraph } from "./order-graph.js";
import { Progress } from "./progress.js";
import { TaskPage } from "./task-page.js";

interface Props {
  place: Place;
  board: Board | undefined;
  /** Is called once the daemon has first answered for the job. */
  onAnswer(): void;
}

/** The board of a larger job takes a while, so its tasks are shown first. A smaller job appears in one piece. */
const SHOWN_WHOLE = 200;

/** `brood status`, to look at. With a `task` in the address it is that task's page. */
export function JobPage({ place, board, onAnswer }: Props): JSX.Element {
  const { job: name = "", project, outcome, task } = place;
  const { answer: status, error } = useAnswer("status", { job: name, cwd: project }, board?.revision);
  const standings = useMemo(() => new Map(board?.standings.map((one) => [one.child.id, one])), [board]);
  const isAnswered = status !== undefined || error !== undefined;
  useEffect(() => void (isAnswered && onAnswer()), [isAnswered]);
  if (!status || (!board && (task || status.tasks.length <= SHOWN_WHOLE)))
    return (
      <EmptyState title={error ? "This job cannot be shown" : "Loading…"}>
        {error && <p>{printable(error)}</p>}
      </EmptyState>
    );

  const { summary, outcomes, tasks, branches, flakes } = status;
  const job = { job: name, project, outcome };
  const isShown = (line: MorningTask): boolean =>
    !outcome || line.task.outcome === outcome || chosen.has(line.task.child ?? "");
  if (task && board)
    return (
      <TaskPage
        place={place}
        tasks={tasks}
        shown={tasks.filter(isShown)}
        standing={standings.get(task)}
        board={board}
      />
    );

  const counts = OUTCOMES.flatMap((each) =>
    outcomes[each] || each === outcome ? [[each, `${outcomes[each] ?? 0} ${each}`]] : [],
  );
  const options = { "": `All ${tasks.length}`, ...Object.fromEntries(counts) };
  const table = (title: string, needsPerson: boolean): JSX.Element | undefined => {
    const some = tasks.filter((line) => line.needsPerson === needsPerson && isShown(line));
    const lines = some.map((line) => lineOfTask(line, job, standings.get(line.task.child ?? "")));
    const offers = ["cancel", "retry", "mend", "merge"] as const;
    return (
      lines[0] && (
        <section key={title} aria-label={title}>
          <Results
            title={<h3>{title}</h3>}
            lines={lines}
            job={job}
            queue={board?.queue ?? []}
            offers={[...offers]}
            among={tasks.map((line) => line.task.child ?? "")}
          />
        </section>
      )
    );
  };
  const spent = formatJobSpending(summary);
  return (
    <Page
      title={printable(name)}
      about={
        <>
          {joinWithDots(
            moment(summary.createdAt),
            summary.project,
            branches.map((branch) => `on ${branch.name}`).join(", "),
          )}
          {spent && " · "}
          {spent && <a href={addressOf({ page: "spending", job: name, project, since: "all" })}>{spent}</a>}
        </>
      }
      tools={
        <Choice
          label="Tasks to show"
          value={outcome ?? ""}
          options={options}
          onChoose={(only) => goTo({ ...job, outcome: only })}
        />
      }
    >
      <Progress outcomes={outcomes} />
      {[...new Set(flakes.map((flake) => flake.summary))].map((flake) => (
        <p key={flake} class="facts">
          {printable(flake)}
        </p>
      ))}
      {table("Needs you", true)}
      <BranchCard status={status} />
      <OrderGraph tasks={tasks.map((line) => line.task)} job={job} />
      {table(outcomes.landed ? "Landed, the riskiest first, and the rest" : "Tasks", false)}
    </Page>
  );
}
