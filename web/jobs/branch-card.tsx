import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { type Answer, call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { withLocalTimes } from "../parts/labels.js";
import { LandingButton } from "../parts/landing-button.js";
import { SteadyButton } from "../parts/steady-button.js";

/** What is done with a job's branch as a whole: `brood rebase` and `brood pr`. */
export function BranchCard({ status }: { status: Answer<"status"> }): JSX.Element | null {
  const { summary, tasks, branches, pullRequests, isFollowed, interruption } = status;
  const { busy, errorMessage, run } = useAction();
  const [notes, setNotes] = useState<string[]>([]);
  const { terms } = tasks.find(({ task }) => task.commits) ?? {};
  const branch = branches.find(({ name }) => name === terms?.branch);
  if (!terms || !branch || branch.isGone || (branch.isBase && !branch.isOwn && !pullRequests[0])) return null;
  const job = { job: summary.name, cwd: summary.project };
  const act = (carryOut: () => Promise<string[]>): void =>
    run(async () => {
      setNotes([]);
      setNotes(await carryOut());
    });
  async function push(): Promise<string[]> {
    const published = await call("pr", job);
    const lines = published.pullRequests.map(
      ({ branch, file }) => `${branch} is pushed.${file ? ` The pull request's text is in ${file}.` : ""}`,
    );
    return [...lines, ...published.notes];
  }
  return (
    <section class="card branch" data-tone="merged" aria-label="Branch" aria-busy={busy}>
      <div class="buttons">
        <SteadyButton class="landing primary" isOff={busy} onPress={() => act(push)}>
          <span>{pullRequests[0] ? "Update" : "Open"} the pull request</span>{" "}
          <small>pushes {branch.isBase ? "its branches" : printable(branch.name)}</small>
        </SteadyButton>
        {branch.isOwn && (
          <LandingButton
            words="Rebase"
            terms={terms}
            isOff={busy}
            onPress={() => act(async () => (await call("rebase", job)).notes)}
          />
        )}
      </div>
      <div role="status">
        {busy && <p class="facts">This may take as long as the check does.</p>}
        {[...notes, ...status.missed, ...(interruption ? [`Following has stopped. ${interruption}`] : [])].map(
          (note) => (
            <p key={note}>{withLocalTimes(note)}</p>
          ),
        )}
      </div>
      {pullRequests.map(({ url, notes: left }) => (
        <div key={url}>
          <a href={/^https?:/.test(url) ? url : undefined} target="_blank" rel="noreferrer">
            {printable(url)}
          </a>
          {isFollowed && " · followed"}
          {left.map((note) => (
            <p key={note} class="facts">
              {withLocalTimes(note)}
            </p>
          ))}
        </div>
      ))}
      {errorMessage}
    </section>
  );
}
