import type { JSX } from "preact";
import type { ToolCall } from "../../src/agents/tool-call.js";
import { printable } from "../../src/failures/printable.js";
import { toolCallLine } from "../../src/format.js";
import { Icon, type IconName } from "../parts/icon.js";
import { Code, FileDiff } from "./code.js";
import { Collapsible } from "./collapsible.js";

export function ToolView({ call, text, live }: { call: Partial<ToolCall>; text: string; live: boolean }): JSX.Element {
  const { title, kind, status, rawInput, locations, content } = call;
  const finished = status === "completed" || status === "failed";
  const tone: IconName = finished ? status : live && status ? "working" : "pending";
  const parts = Array.isArray(content) ? content : [];
  const path = locations?.[0]?.path;
  const name = String(title || text || kind || "A tool call");
  const { command, description, prompt } = Object(rawInput);
  const subject = [command, path, description, prompt].find((value) => typeof value === "string")?.slice(0, 200) ?? "";
  const summary = (
    <>
      <span class="summary-line">{printable(toolCallLine(name, subject))}</span>
      <span class="mark" role="img" aria-label={String(status ?? "pending")} data-tone={tone}>
        <Icon name={tone} />
      </span>
    </>
  );
  const body = (): JSX.Element => (
    <>
      {path && <p class="facts">{printable(String(path))}</p>}
      {rawInput !== undefined && <Code text={inputOf(rawInput)} />}
      {parts.map((part, index) => (
        <Output key={index} part={part} />
      ))}
      {rawInput === undefined && parts.length === 0 && <p class="facts">The agent gave no input or output.</p>}
    </>
  );
  return <Collapsible summary={summary} body={body} />;
}

function inputOf(input: unknown): string {
  const { command } = Object(input);
  return typeof command === "string" ? `$ ${command}` : JSON.stringify(input, undefined, 2);
}

/** One piece of an ACP tool call's content. */
function Output({ part }: { part: unknown }): JSX.Element {
  const { type, path, oldText, newText, content } = Object(part);
  if (type === "diff")
    return <FileDiff path={String(path)} before={String(oldText ?? "")} after={String(newText ?? "")} />;
  const { text, type: inner } = Object(content);
  return typeof text === "string" ? <Code text={text} /> : <p class="facts">[{printable(String(inner ?? type))}]</p>;
}
