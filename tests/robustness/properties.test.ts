import { once } from "node:events";
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { excessIn } from "../../src/agents/acp/message-size.js";
import { parseDiagnostic } from "../../src/agents/acp/opencode/log-line.js";
import { digest } from "../../src/agents/digest/digest.js";
import { printable } from "../../src/failures/printable.js";
import { sanitize } from "../../src/failures/sanitize.js";
import { frame } from "../../src/frame.js";
import { defuse } from "../../src/lifecycle/frame.js";
import { readLines } from "../../src/system/lines.js";

const SEEDED = { seed: 20_261_225, numRuns: 1000 };
const anyText = fc.string({ unit: "binary" });
const madeOf = (...pieces: string[]) =>
  fc.string({
    unit: fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...pieces) }, { weight: 1, arbitrary: anyText }),
    size: "medium",
  });

const HEAD = 'timestamp=2026-12-25T08:48:06.760Z level=ERROR message="stream error" session.id=ses_1';

describe("OpenCode's stderr", () => {
  const forging = madeOf('"', "\\", " ", "=", " session.id=ses_2", " small=true", "\n", "\u2028");

  test("an error's text comes back as it was, and can forge no field", () => {
    const property = fc.property(forging, (text) => {
      const line = `${HEAD} error.error=${JSON.stringify(`!${text}`)}`;
      expect(parseDiagnostic(line)).toMatchObject({ session: "ses_1", side: false, text: `!${text}` });
    });
    fc.assert(property, SEEDED);
  });

  test("a record that is cut off inside its text, or does not start the line, gives nothing", () => {
    const property = fc.property(forging, fc.nat(), (text, cut) => {
      const quoted = JSON.stringify(`!${text}`);
      expect(parseDiagnostic(`${HEAD} error.error=${quoted.slice(0, cut % quoted.length)}`)).toBeUndefined();
      expect(parseDiagnostic(`${text} ${HEAD} error.error=${quoted}`)).toBeUndefined();
    });
    fc.assert(property, SEEDED);
  });
});

test("a credential is redacted wherever it stands, even with an escape code inside it", () => {
  const secret = fc.stringMatching(/^[a-z0-9]{12,40}$/);
  const form = fc.constantFrom("sk-", "Bearer 0", "api_key=", "https://example.com/", "ghp_", "ses_");
  const inside = fc.constantFrom("", "\x1b[0m", "\0", "\u202e");
  const around = fc.stringMatching(/^[\w .,;()-]{0,60}$/);
  const property = fc.property(around, form, secret, inside, around, (before, start, value, code, after) => {
    const text = `${before} ${start}${value.slice(0, 3)}${code}${value.slice(3)} ${after}`;
    expect(sanitize(text)).not.toContain(value.slice(3));
  });
  fc.assert(property, SEEDED);
});

describe("whatever an agent writes", () => {
  const hostile = madeOf(
    "<",
    "</",
    "＜",
    "/",
    " ",
    "\n",
    "brood",
    "BROOD",
    "ｂｒｏｏｄ",
    "𝐛𝐫𝐨𝐨𝐝",
    "－",
    "kit>",
    "bro",
    "od",
    "-",
    "-report>",
    "-history>",
    '"',
    "\u200b",
    "\ufe0f",
    "\0",
    "\x1b[0m",
    "\x1b",
  );
  /** The tags that a reader sees, who sees no escape code or invisible character. */
  const tagsIn = (text: string) =>
    printable(text)
      .replace(/\p{DI}/gu, "")
      .normalize("NFKC")
      .match(/<[\s/]*brood(?:kit|-\w*)/gi);
  const NOTE = ["<broodkit", "</broodkit"];
  const reportOf = (text: string) => {
    const error = { kind: "unknown", message: text };
    return {
      type: "report",
      id: "c.r1",
      child: "c",
      run: 1,
      agent: text,
      state: "failed",
      error,
      text,
      warnings: [text],
    };
  };

  test("a frame has only its own tags and notes, and no control character", () => {
    const property = fc.property(hostile, fc.constantFrom(0, 15_990), (text, padding) => {
      const framed = frame({ ...reportOf(text), text: "x".repeat(padding) + text });
      // The failure, the warning, and perhaps the cut.
      const notes = padding + text.length > 16_000 ? 3 : 2;
      expect(tagsIn(framed)).toEqual(["<brood-report", ...Array(notes).fill(NOTE).flat(), "</brood-report"]);
      expect(framed).toMatch(/^<brood-report id="c.r1" child="c" agent="[^"<>\n]*" state="failed">\n/);
      expect(framed).not.toMatch(/[^\P{Cc}\n\t]/u);
      expect(tagsIn(frame({ type: "message", id: "m", from: "c", text }))).toEqual([
        "<brood-message",
        "</brood-message",
      ]);
    });
    fc.assert(property, SEEDED);
  });

  test("a digest has only its own tags, even if one is written in pieces", () => {
    const property = fc.property(hostile, hostile, (first, second) => {
      const history = [
        { kind: "prompt", text: first },
        { kind: "text", text: first },
        { kind: "text", text: second },
        { kind: "tool", data: { toolCallId: "t", title: first, status: second, rawInput: second, content: [first] } },
        { kind: "outcome", data: reportOf(second) },
      ].map((message) => ({ child: "c", run: 1, ...message }));
      expect(tagsIn(digest(history, "c"))).toEqual(["<brood-history", "</brood-history"]);
    });
    fc.assert(property, SEEDED);
  });
});

// At two million characters, a pass for each one is 10^12 steps: these tests would never end.
describe("time is linear in the input", () => {
  const many = (piece: string) => piece.repeat(2_000_000 / piece.length);

  test("of the stderr parser", () => {
    const fields = Array.from({ length: 300_000 }, (_, at) => `k${at}=v`).join(" ");
    for (const tail of [many("k"), `e="${many("x")}`, `e="${many('\\"')}`, `e=${many("=")}"`, many(" "), fields]) {
      expect(parseDiagnostic(`${HEAD} ${tail}`)).toBeUndefined();
    }
  });

  test("of the line reader, for a long line in small pieces and for many lines in one", async () => {
    const stream = Readable.from([...Array(250_000).fill(Buffer.alloc(128, "é")), Buffer.from(many("\n"))]);
    const lengths: number[] = [];
    readLines(stream, {
      maxBytes: 2 ** 25,
      onLine: (line) => lengths.push(line.length),
      onOverflow: () => lengths.push(-1),
    });
    await once(stream, "close");
    expect([lengths.length, lengths[0]]).toEqual([2_000_000, 16_000_000]);
  });

  test("of the look at a line's JSON", () => {
    for (const piece of ['"', '\\"', "\\", "}"]) expect(excessIn(`{"${many(piece)}`)).toBeUndefined();
  });

  test("of the sanitizer", () => {
    const pieces = [
      " ",
      "a1",
      "a+",
      "a@a.",
      "a:/",
      "key='",
      "cookie: a;",
      "Bearer ",
      "-----BEGIN PRIVATE KEY-----",
      "user-",
      "\x1b[",
      "\x1b[0",
    ];
    for (const piece of pieces) expect(sanitize(many(piece)).length).toBeLessThanOrEqual(2048);
  });

  test("of the frame", () => {
    for (const text of [
      many("<"),
      many("< "),
      many("<broo"),
      `<${many(" ")}`,
      `<${many("\u200b")}`,
      `<b${many("\u200b")}`,
    ]) {
      expect(defuse(text) === text).toBe(true);
    }
    expect(defuse(many("<brood-"))).not.toContain("<");
  });
});
