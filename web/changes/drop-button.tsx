import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { LandingButton, type Terms } from "../parts/landing-button.js";
import { SteadyButton } from "../parts/steady-button.js";

interface Props {
  child: string;
  terms: Terms;
  isLanded: boolean;
  /** Is given what the command says of the branch, and of any work that it has moved. */
  onDropped(notes: string[]): void;
}

/** `brood drop`. If later tasks would go too, it names them and asks again. */
export function DropButton({ child, terms, isLanded, onDropped }: Props): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  const [later, setLater] = useState<string>();
  const onPress = (): void =>
    run(async () => {
      const { heldBack, notes } = await call("drop", { ids: [child], careful: true });
      setLater(heldBack);
      if (!heldBack) onDropped(notes);
      else if (heldBack === later) onDropped((await call("drop", { ids: [child] })).notes);
    });
  return (
    <>
      {isLanded ? (
        <LandingButton
          words={later ? "Drop them all from" : "Drop from"}
          terms={terms}
          isOff={busy}
          onPress={onPress}
        />
      ) : (
        <SteadyButton isOff={busy} onPress={onPress}>
          {later ? "Drop them all" : "Drop"}
        </SteadyButton>
      )}
      {later && <p role="alert">{printable(`These come after it, and would be dropped too: ${later}.`)}</p>}
      {errorMessage}
    </>
  );
}
