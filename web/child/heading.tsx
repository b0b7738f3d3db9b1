import type { JSX } from "preact";
import { type Child, isLive } from "../../src/lifecycle/records.js";
import type { Activity, Listing } from "../../src/supervisor/api.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { dotted, elapsed, moodOf, nameOf, spending } from "../parts/labels.js";
import { select } from "../selection.js";

interface Props {
  child: Child;
  listing: Listing;
  activity?: Activity;
}

export function Heading({ child, listing, activity }: Props): JSX.Element {
  const { busy, complaint, run } = useAction();
  const { id, state, agent, model, cwd, usage, treeUsage } = child;
  const hasLiveChild = listing.children.some((other) => other.parent === id && isLive(other.state));
  const inAll = spending(treeUsage) !== spending(usage) && `With its children: ${spending(treeUsage)}`;
  const button = (label: string, title: string, act: () => Promise<unknown>): JSX.Element => (
    <button type="button" title={title} disabled={busy} onClick={() => run(act)}>
      {label}
    </button>
  );
  return (
    <header class="heading" data-mood={moodOf(child)}>
      <div class="title">
        <button type="button" class="back" aria-label="All children" onClick={() => select(undefined)}>
          <Icon name="back" />
        </button>
        <h2 id="child-name">{nameOf(child)}</h2>
        <span class="state">{state}</span>
      </div>
      <p class="facts">
        {dotted(agent, model, child.run > 1 && `run ${child.run}`, activity && elapsed(activity), spending(usage))}
      </p>
      <p class="facts place" title={cwd}>
        {dotted(inAll, id, cwd)}
      </p>
      <div class="buttons">
        {state === "foreground" && button("Promote", "Move it to the background", () => call("promote", { id }))}
        {isLive(state) && button("Cancel", "Its background children go on", () => call("cancel", { id }))}
        {hasLiveChild && button("Cancel tree", "With all below it", () => call("cancel", { id, tree: true }))}
      </div>
      {complaint}
    </header>
  );
}
