import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Longer than the gap of a double tap, and than it takes to stop a finger that is on its way. */
const SETTLING_MS = 700;

interface Props {
  onPress(): void;
  /** It keeps the focus, which a disabled button would lose. */
  isOff?: boolean;
  /** What it acts on. When that changes, it counts as a new button. */
  subject?: string;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

/** Each looks whether its button has moved. */
const watchers = new Set<() => void>();
const lookAtAll = (): void => {
  for (const look of watchers) look();
};
new MutationObserver(lookAtAll).observe(document.documentElement, {
  childList: true,
  characterData: true,
  attributeFilter: ["open"],
  subtree: true,
});

/**
 * A button for what cannot be undone. It takes no press for a moment after it has appeared, moved or changed its
 * meaning, since that press was meant for whatever stood there before.
 */
export function SteadyButton({ onPress, isOff, subject, children, ...rest }: Props): JSX.Element {
  const button = useRef<HTMLButtonElement>(null);
  const [stage, setStage] = useState<"new" | "moved" | "steady">("new");
  // A press can come between a move and the drawing of the state that tells of it.
  const isSteady = useRef(false);
  useLayoutEffect(() => {
    let [seen, timer]: [string?, ReturnType<typeof setTimeout>?] = [];
    function look(): void {
      const now = button.current ? `${placeOf(button.current)} ${button.current.textContent}` : seen;
      if (now === seen) return;
      seen = now;
      isSteady.current = false;
      setStage((before) => (before === "new" ? before : "moved"));
      clearTimeout(timer);
      timer = setTimeout(() => {
        isSteady.current = true;
        setStage("steady");
      }, SETTLING_MS);
    }
    watchers.add(look);
    queueMicrotask(look);
    return () => {
      watchers.delete(look);
      clearTimeout(timer);
    };
  }, [subject]);
  return (
    <button
      type="button"
      {...rest}
      ref={button}
      disabled={stage === "new"}
      aria-disabled={isOff || stage !== "steady" || undefined}
      data-settling={(!isOff && stage !== "steady") || undefined}
      onClick={(event) => (!isOff && isSteady.current ? onPress() : event.preventDefault())}
    >
      {children}
    </button>
  );
}

/** Where an element is in the layout. Scrolling is the person's own doing, and does not count. */
function placeOf(element: HTMLElement): string {
  let [left, top] = [0, 0];
  for (let at: HTMLElement | null = element; at; at = at.offsetParent as HTMLElement | null) {
    left += at.offsetLeft;
    top += at.offsetTop;
  }
  return `${left} ${top}`;
}
