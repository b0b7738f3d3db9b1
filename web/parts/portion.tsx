import type { JSX } from "preact";
import { useState } from "preact/hooks";

/** The start of a long list, and a button for more of it if there is more. */
export function usePortion<Item>(items: Item[], size: number): { shown: Item[]; more: JSX.Element | false } {
  const [count, setCount] = useState(size);
  return {
    shown: items.slice(0, count),
    more: items.length > count && (
      <button type="button" class="link more" onClick={() => setCount(count + size)}>
        Show more ({items.length - count} left)
      </button>
    ),
  };
}
