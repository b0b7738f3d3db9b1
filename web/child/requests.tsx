import type { JSX } from "preact";
import type { Child } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { joinWithDots, nameOf } from "../parts/labels.js";
import { linkTo } from "../selection.js";
import { familyOf } from "../tree/arrange.js";
import { RequestCard } from "./request-card.js";

/** A child's own request, and the way to each that holds up a descendant. */
export function Requests({ child, board }: { child: Child; board: Board }): JSX.Element {
  const own = board.requests.find(({ id }) => id === child.waiting?.request);
  const below = board.requests[0] ? familyOf(child.id, board.children).filter(({ waiting }) => waiting?.request) : [];
  return (
    <>
      {below.map((asker) => (
        <p key={asker.id} class="who">
          <a href={linkTo(asker.id)}>Answer {nameOf(asker)}</a> <span>{joinWithDots(asker.waiting?.asks)}</span>
        </p>
      ))}
      {own && <RequestCard key={own.id} request={own} />}
    </>
  );
}

export function Who({ child }: { child?: Child }): JSX.Element | null {
  if (!child) return null;
  return (
    <p class="who">
      <a href={linkTo(child.id)}>{nameOf(child)}</a> <span>{joinWithDots(child.job, child.task)}</span>
    </p>
  );
}
