import type { JSX } from "preact";
import { counted, spelledOut } from "../../src/format.js";
import { call } from "../daemon/calls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { SteadyButton } from "../parts/steady-button.js";

/** What "always" has granted in a child's tree. */
export function Grants({ id, granted }: { id: string; granted: string[] }): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  return (
    <details class="grants">
      <summary>
        <Icon name="chevron" /> Always allowed in this tree: {counted(granted.length, "grant")}
      </summary>
      <ul>
        {granted.map((grant, at) => (
          <li key={at}>{spelledOut(grant)}</li>
        ))}
      </ul>
      <SteadyButton isOff={busy} onPress={() => run(() => call("revoke", { id }))}>
        {granted.length > 1 ? "Withdraw all" : "Withdraw"}
      </SteadyButton>
      {errorMessage}
    </details>
  );
}
