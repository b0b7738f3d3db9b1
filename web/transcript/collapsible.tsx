import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../parts/icon.js";

/** Its body costs nothing until it is opened. */
export function Collapsible({ summary, body }: { summary: ComponentChildren; body(): ComponentChildren }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {summary}
      </summary>
      {open && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        <div class="unfolded" tabIndex={0}>
          {body()}
        </div>
      )}
    </details>
  );
}
