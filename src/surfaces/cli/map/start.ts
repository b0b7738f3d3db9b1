import type { Mapped } from "../../../jobs/index.js";
import type { Requests } from "../../../supervisor/api.js";
import type { Link } from "../daemon-link.js";
import type { Interrupts } from "../interrupts.js";
import { isWatched } from "../live/foreground.js";
import { Keyboard } from "../live/keyboard.js";
import { Screen } from "../live/screen.js";
import { tellNote } from "../output.js";

/** If completed rows would be redone, that is said before any starts. Nothing, if a person then declines. */
export async function startMap(
  link: Link,
  request: Requests["map"],
  interrupts: Interrupts,
): Promise<Mapped | undefined> {
  let map = await link.act("map", { ...request, careful: true });
  const { heldBack } = map;
  if (heldBack) {
    tellNote(heldBack);
    if (isWatched() && !(await agrees(interrupts))) return undefined;
    map = await link.act("map", request);
  }
  for (const note of map.notes) if (note !== heldBack) tellNote(note);
  return map;
}

/** With no keyboard there is nobody to ask. */
async function agrees(interrupts: Interrupts): Promise<boolean> {
  const screen = new Screen();
  let keyboard: Keyboard | undefined;
  const answer = await new Promise<boolean>((resolve) => {
    interrupts.onFirst(() => resolve(false));
    keyboard = new Keyboard(screen, (key: string) => resolve(/^y(es)?$/i.test(key.trim())));
    if (keyboard.listening) screen.setFooter(["Go on? [y/N]"]);
    else resolve(true);
  });
  keyboard?.close();
  screen.setFooter([]);
  return answer;
}
