import { useEffect, useState } from "preact/hooks";

/** What is shown. It stands in the address, so that Back, a reload and a new tab work. */
export interface Place {
  page?: string;
  child?: string;
  job?: string;
  project?: string;
  /** Of a job: the child of the task that is open, and the outcome whose tasks are listed. */
  task?: string;
  outcome?: string;
  text?: string;
  since?: string;
  by?: string;
}

export function usePlace(): Place {
  const [place, setPlace] = useState(inAddress);
  useEffect(() => {
    const look = (): void => setPlace(inAddress());
    addEventListener("hashchange", look);
    look();
    return () => removeEventListener("hashchange", look);
  }, []);
  return place;
}

export function goTo(place: Place): void {
  location.hash = addressOf(place);
}

export function addressOf(place: Place): string {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

/** Shows a child, or the tree alone. */
export function select(id: string | undefined): void {
  goTo(id === undefined ? { page: "children" } : { child: id });
}

export function linkTo(id: string): string {
  return addressOf({ child: id });
}

function inAddress(): Place {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}
