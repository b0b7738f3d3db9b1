import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  /** One line below the title. */
  about?: ComponentChildren;
  /** What stands beside it. */
  tools?: ComponentChildren;
  children?: ComponentChildren;
}

/** How far down each page was left, by its address. */
const scrolled = new Map<string, number>();

/** A page that scrolls as a whole, and opens where it was left. If the link that led to it has gone, it takes the focus. */
export function Page({ title, about, tools, children }: Props): JSX.Element {
  const page = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    page.current?.scrollTo(0, scrolled.get(location.hash) ?? 0);
    if (document.activeElement === document.body) page.current?.focus();
  }, []);
  return (
    <main
      class="page"
      ref={page}
      tabIndex={-1}
      onScroll={(event) => scrolled.set(location.hash, event.currentTarget.scrollTop)}
    >
      <header>
        <div>
          <h2>{title}</h2>
          {about && <p>{about}</p>}
        </div>
        {tools && <div class="buttons">{tools}</div>}
      </header>
      {children}
    </main>
  );
}
