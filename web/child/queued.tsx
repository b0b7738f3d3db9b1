import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import type { Child } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { call } from "../daemon/calls.js";
import { useAnswer } from "../daemon/polls.js";
import { useAction } from "../parts/action.js";
import { nameOf } from "../parts/labels.js";
import { SteadyButton } from "../parts/steady-button.js";

/** What waits in a child's inbox. Each item enters the transcript with the turn that carries it. */
export function Queued({ child, board }: { child: Child; board: Board }): JSX.Element {
  const items = useAnswer("queued", { id: child.id }, board.revision).answer ?? [];
  const { busy, errorMessage, run } = useAction();
  const named = (id: string): string => {
    const sender = board.children.find((other) => other.id === id);
    return sender ? nameOf(sender) : id;
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section class="queued" aria-label="Queued" tabIndex={0}>
      <p class="facts">{child.unread} in its inbox, for its next turn.</p>
      {items.map(({ id, type, from, text }) => (
        <p key={id} class="verbatim">
          {from && <span class="facts">{`${type === "report" ? "Report" : "Message"} from ${named(from)} `}</span>}
          {printable(text)}{" "}
          {type === "prompt" && (
            <SteadyButton
              class="link"
              isOff={busy}
              onPress={() => run(() => call("withdraw", { id: child.id, item: id }))}
            >
              Withdraw
            </SteadyButton>
          )}
        </p>
      ))}
      {errorMessage}
    </section>
  );
}
