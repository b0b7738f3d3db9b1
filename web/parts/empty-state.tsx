import type { ComponentChildren, JSX } from "preact";

/** What stands in a pane that has nothing to show. */
export function Blank({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="blank" role="status">
      <h2>{title}</h2>
      {children}
    </div>
  );
}
