import { useLayoutEffect, useState } from "preact/hooks";

type Change = string | ((typed: string) => string);

const drafts = new Map<string, string>();
const watchers = new Set<(key: string) => void>();

/** Text that is being written. It outlasts its field and a reload, and ends with the tab. */
export function useDraft(key: string): [text: string, change: (to: Change) => void] {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const watch = (changed: string): unknown => changed === key && redraw({});
    watchers.add(watch);
    return () => void watchers.delete(watch);
  }, [key]);
  return [draftOf(key), (to) => changeDraft(key, to)];
}

export function changeDraft(key: string, to: Change): void {
  const text = typeof to === "string" ? to : to(draftOf(key));
  drafts.set(key, text);
  for (const watch of watchers) watch(key);
  sessionStorage.removeItem(`draft ${key}`);
  try {
    if (text) sessionStorage.setItem(`draft ${key}`, text);
  } catch (error) {
    // One that is too long for the storage still lasts until a reload.
    if (!(error instanceof DOMException)) throw error;
  }
}

function draftOf(key: string): string {
  return drafts.get(key) ?? sessionStorage.getItem(`draft ${key}`) ?? "";
}
