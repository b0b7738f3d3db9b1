import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import { SteadyButton } from "./steady-button.js";

export type Terms = { branch?: string; check?: string };

type Props = Omit<Parameters<typeof SteadyButton>[0], "children"> & {
  /** The words before the branch's name, as in "Merge into". */
  words: string;
  terms: Terms;
};

/** A button that lands work, and names the branch and the check. */
export function LandingButton({ words, terms: { branch = "", check }, class: kind = "", ...rest }: Props): JSX.Element {
  return (
    <SteadyButton {...rest} class={`landing ${kind}`}>
      <span>{printable(`${words} ${branch}`)}</span>{" "}
      <small>{check?.trim() ? printable(`if this passes: ${check}`) : "with no check"}</small>
    </SteadyButton>
  );
}
