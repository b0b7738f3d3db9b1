import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../src/failures/errors.js";
import { printable } from "../../src/failures/printable.js";

export interface Action {
  busy: boolean;
  /** Why the last one failed, to be shown next to its button. */
  errorMessage: JSX.Element | undefined;
  run(act: () => Promise<unknown>): void;
}

/** Something that the person asks for, one at a time. */
export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  return {
    busy,
    errorMessage: error === undefined ? undefined : <ErrorMessage message={error} />,
    run(act) {
      if (busy) return;
      setBusy(true);
      setError(undefined);
      act()
        .finally(() => setBusy(false))
        .catch((thrown) => setError(messageOf(thrown)));
    },
  };
}

export function ErrorMessage({ message }: { message: string }): JSX.Element {
  return (
    <p class="error-message" role="alert">
      {printable(message)}
    </p>
  );
}
