import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const SPARE_ROWS = 6;

export interface Rows<Row> {
  /** For the element that scrolls. */
  ref: RefObject<HTMLDivElement | null>;
  /** Of all the rows together. */
  height: number;
  inView: { row: Row; top: number }[];
  reveal(index: number): void;
}

/** A long list of rows of one height, of which only those in view are drawn. */
export function useRows<Row>(rows: Row[], rowHeight: number): Rows<Row> {
  const ref = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const [count, setCount] = useState(0);
  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller) return;
    const measure = (): void => {
      setFirst(Math.max(0, Math.floor(scroller.scrollTop / rowHeight) - SPARE_ROWS));
      setCount(Math.ceil(scroller.clientHeight / rowHeight) + 2 * SPARE_ROWS);
    };
    const resizes = new ResizeObserver(measure);
    resizes.observe(scroller);
    scroller.onscroll = measure;
    return () => resizes.disconnect();
  }, [rowHeight]);

  return {
    ref,
    height: rows.length * rowHeight,
    inView: rows.slice(first, first + count).map((row, at) => ({ row, top: (first + at) * rowHeight })),
    reveal(index) {
      const scroller = ref.current;
      if (!scroller) return;
      const lowest = (index + 1) * rowHeight - scroller.clientHeight;
      scroller.scrollTop = Math.min(index * rowHeight, Math.max(scroller.scrollTop, lowest));
    },
  };
}
