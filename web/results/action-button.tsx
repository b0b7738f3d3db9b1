import type { JSX } from "preact";
import { useAction } from "../parts/action.js";
import { LandingButton } from "../parts/landing-button.js";
import { SteadyButton } from "../parts/steady-button.js";
import { ACTIONS, type RowAction, type Target } from "./actions.js";

interface Props {
  action: RowAction;
  /** All have the same terms. */
  targets: Target[];
  /** Which rows it is for, as in "all 3". */
  which?: string;
  carryOut(action: RowAction, targets: Target[]): Promise<void>;
}

export function ActionButton({ action, targets, which, carryOut }: Props): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  const terms = targets[0] && action.landing?.terms(targets[0]);
  const words = [action.verb, which].filter(Boolean).join(" ");
  const common = {
    class: action === ACTIONS.merge && which ? "primary" : undefined,
    isOff: busy,
    subject: targets.map(({ child, preview }) => `${child} ${preview?.tree}`).join(),
    onPress: () => run(() => carryOut(action, targets)),
  };
  return (
    <>
      {terms ? (
        <LandingButton {...common} words={`${words} ${action.landing?.word}`} terms={terms} />
      ) : (
        <SteadyButton {...common}>{words}</SteadyButton>
      )}
      {errorMessage}
    </>
  );
}

/** Rows that would land on other terms get a button of their own, so that each button can name its terms. */
export function byTerms(action: RowAction, targets: Target[]): [key: string, targets: Target[]][] {
  const groups = new Map<string, Target[]>();
  for (const target of targets) {
    const { branch, check } = action.landing?.terms(target) ?? {};
    const key = JSON.stringify([action.verb, branch, check]);
    if (!groups.get(key)?.push(target)) groups.set(key, [target]);
  }
  return [...groups];
}
