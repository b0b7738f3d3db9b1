import { oneLine } from "../../../failures/printable.js";
import { formatUsage, waitingPhrase } from "../../../format.js";
import { type Child, isLive } from "../../../records.js";
import { spinner } from "../live/screen.js";
import { stderr } from "../output.js";

/** What the lead and its tree are doing, and the keys that would change that. The lead comes first in `tree`. */
export function statusLine(tree: Child[], doing: string | undefined): string {
  const { dim } = stderr.colors;
  const [lead, ...below] = tree;
  const background = below.filter(({ state }) => state === "background").map(nameOf);
  const foreground = foregroundChildren(tree).map(nameOf);
  const facts = (...parts: (string | false)[]): string => dim(parts.filter(Boolean).join(" · "));
  const behind = background.length > 0 && `in the background: ${background.join(", ")}`;
  if (!lead || !isLive(lead.state)) {
    const unread = lead !== undefined && lead.unread > 0 && `${lead.unread} to go with your next prompt`;
    return facts("ready", "Ctrl-D leave", unread, behind, formatUsage(lead?.treeUsage));
  }

  const awaited = (foreground.length > 0 ? foreground : background).join(", ");
  const onChildren = lead.waiting?.on === "children" && awaited !== "";
  const activity = onChildren ? `waiting on ${awaited}` : lead.waiting ? waitingPhrase(lead.waiting) : doing;
  const promote = foreground.length > 0 && "Ctrl-B background";
  const unread = lead.unread > 0 && `${lead.unread} for its next turn`;
  const rest = facts("Esc cancel", promote, unread, (!onChildren || foreground.length > 0) && behind);
  return `${spinner()} ${activity ?? "working"} ${dim("·")} ${rest}`;
}

export function foregroundChildren([lead, ...below]: Child[]): Child[] {
  return below.filter(({ parent, state }) => parent === lead?.id && state === "foreground");
}

function nameOf({ name, id }: Child): string {
  return oneLine(name ?? id);
}
