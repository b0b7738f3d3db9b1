import type { ComponentChildren, JSX } from "preact";

/** The placeholder for a pane that has nothing to show. */
export function EmptyState({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="blank" role="status">
      <h2>{title}</h2>
      {children}
    </div>
  );
}
