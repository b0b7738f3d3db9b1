import { createReadStream } from "node:fs";
import { Option } from "commander";
import { whyUnreadable } from "../../config/regular-file.js";
import { BroodError } from "../../failures/errors.js";

/** The argument, then the file. Stdin is read only when it is asked for or is the one source left. */
export async function readPrompt(argument: string | undefined, file: string | undefined): Promise<string> {
  const source = file ?? (argument === undefined && !process.stdin.isTTY ? "-" : undefined);
  const parts = [argument ?? "", source === undefined ? "" : await readText(source, "the prompt", 20)];
  const prompt = parts.filter((part) => part.trim() !== "").join("\n\n");
  if (prompt !== "") return prompt;
  throw new BroodError("usage", "The prompt is empty. Give it as an argument, on stdin, or with -f FILE.");
}

/** Of a file, or of stdin for "-". An error says `what` was to be read. */
export async function readText(source: string, what: string, mostMegabytes: number): Promise<string> {
  const name = source === "-" ? "stdin" : source;
  const stream = source === "-" ? process.stdin : createReadStream(source);
  const bytes = await readAtMost(stream, mostMegabytes).catch((error: unknown) => {
    throw new BroodError("usage", `Cannot read ${what} from ${name}: ${whyUnreadable(error)}.`);
  });
  // Loaded here, so that a prompt given as an argument does not wait for the decoder.
  const { decodeText } = await import("../../config/text-file.js");
  const text = decodeText(bytes);
  if (text.includes("\0")) throw new BroodError("usage", `Cannot read ${what} from ${name}: it is not text.`);
  return text;
}

/** A pipe or a device has no size to look at first, and may have no end. */
async function readAtMost(stream: AsyncIterable<Buffer>, megabytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > megabytes * 2 ** 20) throw new Error(`it is larger than ${megabytes} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function fileOption(): Option {
  return new Option("-f, --file <file>", 'read the prompt from a file ("-" for stdin), or append that to the prompt');
}
