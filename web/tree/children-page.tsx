import type { JSX } from "preact";
import { ChildPane } from "../child/pane.js";
import type { Board } from "../daemon/board.js";
import { EmptyState } from "../parts/empty-state.js";
import { Tree } from "./tree.js";

export function ChildrenPage({ board, selected }: { board: Board; selected?: string }): JSX.Element {
  const child = board.children.find(({ id }) => id === selected);
  return (
    <main class="panes" data-showing={child ? "child" : "tree"}>
      <Tree board={board} selected={child?.id} />
      {child ? (
        <ChildPane child={child} board={board} />
      ) : (
        <EmptyState title={selected && board.isWhole ? "There is no such child" : "Choose a child"}>
          <p>Read its transcript, see who waited on whom, or tell it what to do next.</p>
        </EmptyState>
      )}
    </main>
  );
}
