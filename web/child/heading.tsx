import type { JSX } from "preact";
import { type Child, isLive, type TaskOutcome } from "../../src/records.js";
import type { Activity } from "../../src/supervisor/api.js";
import type { Board } from "../daemon/board.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { elapsed, joinWithDots, nameOf, statusIcon, usageLabel } from "../parts/labels.js";
import { SteadyButton } from "../parts/steady-button.js";
import { select } from "../selection.js";
import { familyOf } from "../tree/arrange.js";

interface Props {
  child: Child;
  outcome?: TaskOutcome;
  board: Board;
  activity?: Activity;
}

export function Heading({ child, outcome, board, activity }: Props): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  const { id, state, agent, model, cwd, usage, treeUsage } = child;
  const inAll = usageLabel(treeUsage) !== usageLabel(usage) && `With its children: ${usageLabel(treeUsage)}`;
  const button = (label: string, title: string, act: () => Promise<unknown>): JSX.Element => (
    <SteadyButton key={label} title={title} isOff={busy} onPress={() => run(act)}>
      {label}
    </SteadyButton>
  );
  return (
    <header class="heading" data-tone={statusIcon(child, outcome)}>
      <div class="title">
        <button type="button" class="back" aria-label="All children" onClick={() => select(undefined)}>
          <Icon name="back" />
        </button>
        <h2 id="child-name">{nameOf(child)}</h2>
        <span class="state">{isLive(state) ? state : (outcome ?? state)}</span>
      </div>
      <p class="facts">
        {joinWithDots(
          agent,
          model,
          child.run > 1 && `run ${child.run}`,
          activity && elapsed(activity),
          usageLabel(usage),
        )}
      </p>
      <p class="facts">{joinWithDots(inAll, id, cwd)}</p>
      <div class="buttons">
        {state === "foreground" && button("Promote", "Move it to the background", () => call("promote", { id }))}
        {isLive(state) && button("Cancel", "Its background children go on", () => call("cancel", { id }))}
        {familyOf(id, board.children).some((below) => isLive(below.state)) &&
          button("Cancel tree", "With all below it", () => call("cancel", { id, tree: true }))}
      </div>
      {errorMessage}
    </header>
  );
}
