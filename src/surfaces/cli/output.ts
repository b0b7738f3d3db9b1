import { fstatSync } from "node:fs";
import picocolors from "picocolors";
import { isCi } from "../../config/ci.js";
import { BroodError, codeOf, messageOf } from "../../failures/errors.js";
import { printable } from "../../failures/printable.js";
import { escaped } from "../../format.js";
import { commandFilter } from "./ci/workflow-commands.js";

/** What a view needs to know of the stream it is drawn for. */
export interface Display {
  readonly colors: ReturnType<typeof picocolors.createColors>;
  /** Infinite when it is not a terminal: nothing is cut or wrapped for a program. */
  readonly columns: number;
}

export const stdout = displayOf(process.stdout);
export const stderr = displayOf(process.stderr);
/** For text that goes to neither. */
export const plain: Display = { colors: picocolors.createColors(false), columns: Number.POSITIVE_INFINITY };

const forStdout = filterOf(process.stdout.fd);
const forStderr = filterOf(process.stderr.fd);

/** Whoever read stdout has closed it. The command ends quietly, and acknowledges nothing. */
export class ReaderGone extends Error {}

/** Writes a result, ending its last line. Resolves only when stdout has accepted all of it. */
export function print(text: string): Promise<void> {
  return write(text === "" || text.endsWith("\n") ? text : `${text}\n`);
}

export function printJson(records: readonly object[]): Promise<void> {
  const lines = records.map((record) => JSON.stringify(record)).join("\n");
  // JSON leaves these bare, but a terminal obeys some and a line splitter others.
  return print(lines.replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escaped));
}

export function write(text: string): Promise<void> {
  if (text === "") return Promise.resolve();
  return new Promise((resolve, reject) => {
    process.stdout.write(forStdout(text), (error?: Error | null) => {
      if (!error) resolve();
      else if (codeOf(error) === "EPIPE") reject(new ReaderGone());
      else reject(new BroodError("unavailable", `Cannot write the output: ${error.message}`));
    });
  });
}

/** A line for the person, on stderr. */
export function tell(line: string): void {
  writeStderr(`${line}\n`);
}

export function writeStderr(text: string): void {
  process.stderr.write(forStderr(text));
}

/** Something that the person should know, and that stops nothing. */
export function noteOf(text: string): string {
  return `${stderr.colors.yellow("note:")} ${printable(text)}`;
}

/** What was thrown, made safe for a terminal. */
export function errorText(error: unknown): string {
  return printable(messageOf(error));
}

export function tellNote(text: string): void {
  tell(noteOf(text));
}

/** Calls a person who has turned away from the terminal. */
export function ringBell(): void {
  if (process.stderr.isTTY) process.stderr.write("\x07");
}

/** A runner reads a pipe or a terminal, so what is redirected to a file stays exact. */
function filterOf(descriptor: number): (text: string) => string {
  return isCi(process.env) && !fstatSync(descriptor).isFile() ? commandFilter() : (text: string) => text;
}

function displayOf(stream: NodeJS.WriteStream): Display {
  const colored = stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return {
    colors: picocolors.createColors(colored),
    get columns(): number {
      return stream.isTTY ? stream.columns || 80 : Number.POSITIVE_INFINITY;
    },
  };
}
