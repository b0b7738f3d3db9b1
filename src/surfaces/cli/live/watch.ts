import type { Listing, Requests } from "../../../supervisor/api.js";
import type { JsonOptions } from "../command.js";
import type { Link } from "../daemon-link.js";
import { listings } from "../follow.js";
import { print, printJson, stderr, stdout } from "../output.js";
import { childTable } from "../view/children.js";
import { isWatched } from "./foreground.js";
import { Keyboard } from "./keyboard.js";
import { Screen } from "./screen.js";

/** The tree until the person has seen enough: redrawn on a terminal, and elsewhere printed at each change. */
export async function watch(link: Link, { json, ...request }: JsonOptions<Requests["list"]>): Promise<void> {
  const leaving = new AbortController();
  const leave = (): void => leaving.abort();
  process.once("SIGINT", leave).once("SIGTERM", leave);
  const changes = listings(link, request, leaving.signal);
  try {
    if (json) await printChanges(link, changes);
    else await (process.stdout.isTTY && isWatched() ? redraw(changes, leave) : printTables(changes));
  } catch (error) {
    if (!leaving.signal.aborted) throw error;
  }
}

async function redraw(changes: AsyncIterable<Listing>, leave: () => void): Promise<void> {
  const screen = new Screen();
  const keyboard = new Keyboard(screen, (key) => ["q", "\x1b", "\x04"].includes(key) && leave());
  let latest: Listing | undefined;
  const draw = (): void => latest && screen.setFooter(fitted(tableOf(latest).split("\n")));
  const ticker = setInterval(draw, 1000);
  try {
    for await (latest of changes) draw();
  } finally {
    clearInterval(ticker);
    keyboard.close();
  }
}

function fitted(rows: string[]): string[] {
  const room = Math.max((process.stderr.rows || 24) - 3, 1);
  const more = rows.length > room ? `… and ${rows.length - room} more · ` : "";
  return [...rows.slice(0, room), "", stderr.colors.dim(`${more}q leave`)];
}

async function printTables(changes: AsyncIterable<Listing>): Promise<void> {
  let printed: string | undefined;
  for await (const listing of changes) {
    const now = JSON.stringify(listing.children.map(({ usage, treeUsage, ...shown }) => shown));
    if (now !== printed) await print(`${tableOf(listing)}\n\n`);
    printed = now;
  }
}

/** A child that leaves the listing is printed once more, as it ended. */
async function printChanges(link: Link, changes: AsyncIterable<Listing>): Promise<void> {
  let before = new Map<string, string>();
  for await (const { children } of changes) {
    const now = new Map(children.map((child) => [child.id, JSON.stringify(child)]));
    const gone = [...before.keys()].filter((id) => !now.has(id));
    // One that was pruned has no end to show.
    const ends = await Promise.allSettled(gone.map((id) => link.ask("show", { id })));
    const ended = ends.flatMap((end) => (end.status === "fulfilled" ? end.value.child : []));
    await printJson([...ended, ...children.filter(({ id }) => now.get(id) !== before.get(id))]);
    before = now;
  }
}

function tableOf({ children }: Listing): string {
  return children.length > 0 ? childTable(children, stdout) : "No live children.";
}
