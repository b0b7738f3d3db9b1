import { oneLine, printable } from "../../../failures/printable.js";
import type { Request } from "../../../features/events/index.js";
import { formatTime, partsOf, spelledOut } from "../../../format.js";
import { commandsFor, numberedOptions } from "../../answers.js";
import type { Pending } from "../../pending.js";
import type { Display } from "../output.js";
import { label } from "./children.js";
import { coloredDiff, indent, wrap } from "./text.js";

/** All that a person needs to decide, never cut. An agent's lines stand behind a bar, so that none passes for ours. */
export function requestView({ request, child }: Pending, display: Display): string {
  const { bold, yellow } = display.colors;
  const isQuestion = request.kind === "question";
  const body = isQuestion ? questionLines(request, display) : permissionLines(request, display);
  return `${yellow("?")} ${bold(label(child))} ${isQuestion ? "asks" : "asks for"}\n${indent(body.join("\n"))}`;
}

/** For someone who is not asked inline. */
export function requestWithCommands(pending: Pending, display: Display): string {
  const { kind, until } = pending.request;
  const fate = kind === "question" ? "It is left to the agent" : "It is denied";
  const deadline = until ? `\n  ${display.colors.dim(`${fate} at ${formatTime(until)}.`)}` : "";
  return `${requestView(pending, display)}\n  Answer with ${commandsFor(pending.request)}.${deadline}`;
}

/** For a script's stderr, or a log. */
export function requestLine({ request, child }: Pending): string {
  const { kind, asks, options } = request;
  const what = kind === "question" ? `"${asks}"${options ? ` (${options.join(" / ")})` : ""}` : `for ${asks}`;
  return `${label(child)} asks ${oneLine(spelledOut(printable(what)))}. Answer with ${commandsFor(request)}.`;
}

export function alwaysLine({ always = "" }: Request, display: Display): string {
  return field(`"Always" lets its whole tree`, always, display, " ");
}

function permissionLines(request: Request, display: Display): string[] {
  const { dim } = display.colors;
  const [subject = "", ...input] = partsOf(request).map(([name, value]) => field(name, value, display));
  const diff = request.diff ? [barred(coloredDiff(spelledOut(request.diff.trimEnd()), display), display)] : [];
  return [subject, ...input, dim(field("in", request.cwd, display, " ")), ...diff, alwaysLine(request, display)];
}

function questionLines(request: Request, display: Display): string[] {
  const numbered = numberedOptions(request).length > 0;
  const question = wrap(spelledOut(printable(request.asks)), display.columns - 4).join("\n");
  const option = (text: string, at: number): string =>
    `${display.colors.cyan(numbered ? `${at + 1}.` : "-")} ${spelledOut(oneLine(text))}`;
  return [barred(question, display), ...(request.options ?? []).map(option)];
}

function field(name: string, value: string, display: Display, separator = ": "): string {
  const [heading, text] = [oneLine(spelledOut(name)) + separator, spelledOut(value)];
  return text.includes("\n") ? `${heading.trimEnd()}\n${barred(text, display)}` : heading + text;
}

function barred(text: string, { colors }: Display): string {
  return indent(text, `${colors.dim("│")} `);
}
