import { useEffect, useState } from "preact/hooks";

/** The child that is shown. It stands in the address, so that Back and a reload work. */
export function useSelected(): string | undefined {
  const [id, setId] = useState(inAddress);
  useEffect(() => {
    const look = (): void => setId(inAddress());
    addEventListener("hashchange", look);
    return () => removeEventListener("hashchange", look);
  }, []);
  return id;
}

export function select(id: string | undefined): void {
  location.hash = id === undefined ? "" : linkTo(id);
}

export function linkTo(id: string): string {
  return `#${new URLSearchParams({ child: id })}`;
}

function inAddress(): string | undefined {
  return new URLSearchParams(location.hash.slice(1)).get("child") ?? undefined;
}
