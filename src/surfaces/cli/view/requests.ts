import type { Request } from "../../../features/events/index.js";
import { printable } from "../../../lifecycle/failures/printable.js";
import { commandsFor, numberedOptions } from "../../answers.js";
import { formatTime, partsOf, spelledOut } from "../../format.js";
import type { Pending } from "../../pending.js";
import type { Surface } from "../output.js";
import { label } from "./children.js";
import { coloredDiff } from "./diff.js";
import { indent, oneLine, wrap } from "./text.js";

/** All that a person needs to decide, never cut. An agent's lines stand behind a bar, so that none passes for ours. */
export function requestView({ request, child }: Pending, surface: Surface): string {
  const { bold, yellow } = surface.colors;
  const isQuestion = request.kind === "question";
  const body = isQuestion ? questionLines(request, surface) : permissionLines(request, surface);
  return `${yellow("?")} ${bold(label(child))} ${isQuestion ? "asks" : "asks for"}\n${indent(body.join("\n"))}`;
}

/** For someone who is not asked inline. */
export function requestWithCommands(pending: Pending, surface: Surface): string {
  const { kind, until } = pending.request;
  const fate = kind === "question" ? "It is left to the agent" : "It is denied";
  const deadline = until ? `\n  ${surface.colors.dim(`${fate} at ${formatTime(until)}.`)}` : "";
  return `${requestView(pending, surface)}\n  Answer with ${commandsFor(pending.request)}.${deadline}`;
}

/** For a script's stderr, or a log. */
export function requestLine({ request, child }: Pending): string {
  const { kind, asks, options } = request;
  const what = kind === "question" ? `"${asks}"${options ? ` (${options.join(" / ")})` : ""}` : `for ${asks}`;
  return `${label(child)} asks ${oneLine(what)}. Answer with ${commandsFor(request)}.`;
}

export function alwaysLine({ always = "" }: Request, surface: Surface): string {
  return field(`"Always" lets its whole tree`, always, surface, " ");
}

function permissionLines(request: Request, surface: Surface): string[] {
  const { dim } = surface.colors;
  const [subject = "", ...input] = partsOf(request).map(([name, value]) => field(name, value, surface));
  const diff = request.diff ? [barred(coloredDiff(spelledOut(request.diff.trimEnd()), surface), surface)] : [];
  return [subject, ...input, dim(field("in", request.cwd, surface, " ")), ...diff, alwaysLine(request, surface)];
}

function questionLines(request: Request, surface: Surface): string[] {
  const numbered = numberedOptions(request).length > 0;
  const question = wrap(printable(request.asks), surface.columns - 4).join("\n");
  const option = (text: string, at: number): string =>
    `${surface.colors.cyan(numbered ? `${at + 1}.` : "-")} ${oneLine(text)}`;
  return [barred(question, surface), ...(request.options ?? []).map(option)];
}

function field(name: string, value: string, surface: Surface, separator = ": "): string {
  const [heading, text] = [oneLine(name) + separator, spelledOut(value)];
  return text.includes("\n") ? `${heading.trimEnd()}\n${barred(text, surface)}` : heading + text;
}

function barred(text: string, { colors }: Surface): string {
  return indent(text, `${colors.dim("│")} `);
}
