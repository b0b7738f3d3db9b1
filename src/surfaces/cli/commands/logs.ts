import { oneLine } from "../../../failures/printable.js";
import { type Child, isLive } from "../../../records.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import type { Link } from "../daemon-link.js";
import { Cursor, listings } from "../follow.js";
import { printJson, stdout, write } from "../output.js";
import { inTreeOrder, type Placed } from "../view/children.js";
import { MarkdownView } from "../view/markdown.js";
import { indent, widthOf } from "../view/text.js";
import { TranscriptView } from "../view/transcript.js";

type Options = JsonOptions<{ follow?: boolean; tree?: boolean }>;

export const logsCommand = new BroodCommand("logs", "print a child's transcript")
  .description("Print a child's transcript.")
  .childArgument("<id>")
  .option("-f, --follow", "go on until it has ended")
  .option("--tree", "its descendants' transcripts too; piped, as Markdown")
  .json()
  .examples("brood logs lead --tree --follow", "brood logs lead --tree > work.md")
  .linkedAction(async (link, id: string, options: Options) => {
    const { child } = await link.ask("show", { id });
    if (!options.tree) return printerOf(link, child, options)();
    if (options.follow) return followTree(link, child.id, options);
    const { children } = await link.ask("list", { under: child.id, all: true });
    const asMarkdown = !options.json && !process.stdout.isTTY;
    for (const placed of inTreeOrder(children)) {
      await (asMarkdown ? printSection(link, placed) : printerOf(link, placed.child, options)());
    }
  });

async function printSection(link: Link, { child, branch }: Placed): Promise<void> {
  // A branch is two columns a level.
  const view = new MarkdownView(child, branch.length / 2);
  for await (const messages of new Cursor(link, child.id).pages(false)) {
    await write(messages.map((message) => view.add(message)).join(""));
  }
  await write(view.end());
}

/** Follows every child of the tree at once, and again when one is resumed, until none is live. */
async function followTree(link: Link, under: string, options: Options): Promise<void> {
  const failed = new AbortController();
  const followers = new Map<string, { run: number; printOn: () => Promise<void>; done: Promise<void> }>();
  try {
    for await (const { children } of listings(link, { under, all: true }, failed.signal)) {
      for (const child of children) {
        const known = followers.get(child.id);
        if (known?.run === child.run) continue;
        const printOn = known?.printOn ?? printerOf(link, child, options);
        const done = Promise.resolve(known?.done)
          .then(printOn)
          .catch((error: unknown) => failed.abort(error));
        followers.set(child.id, { run: child.run, printOn, done });
      }
      if (!children.some((child) => isLive(child.state))) break;
    }
    for (const { done } of followers.values()) await done;
  } catch (error) {
    failed.abort(error);
  }
  failed.signal.throwIfAborted();
}

/** A function that prints the child's transcript from where its last call stopped. */
function printerOf(link: Link, child: Child, { json, follow = false, tree }: Options): () => Promise<void> {
  const cursor = new Cursor(link, child.id);
  const margin = tree ? stdout.colors.dim(`${oneLine(child.name ?? child.id).padEnd(child.id.length)} │ `) : "";
  const view = new TranscriptView({ colors: stdout.colors, columns: stdout.columns - widthOf(margin) });
  const emit = tree ? wholeLines(margin) : write;
  return async (): Promise<void> => {
    for await (const messages of cursor.pages(follow)) {
      await (json ? printJson(messages) : emit(messages.map((message) => view.add(message)).join("")));
    }
    await emit(view.end());
  };
}

/** Several children share the output, so none writes half a line. */
function wholeLines(margin: string): (text: string) => Promise<void> {
  let unfinished = "";
  return async (text: string): Promise<void> => {
    const all = unfinished + text;
    const cut = all.lastIndexOf("\n");
    unfinished = all.slice(cut + 1);
    if (cut >= 0) await write(`${indent(all.slice(0, cut), margin)}\n`);
  };
}
