import fc from "fast-check";
import { expect, test } from "vitest";
import { printable } from "../../src/failures/printable.js";
import { sanitize } from "../../src/failures/sanitize.js";

test.each([
  ["see https://opencode.ai/workspace/wrk_01EXAMPLE/go now", "see [url] now"],
  ["postgres://me:hunter2@db/app refused", "[url] refused"],
  ['{"url":"https:\\/\\/api.example.com\\/v1"}', '{"url":"[url]"}'],
  ["visit platform.openai.com/account/billing today", "visit [url] today"],
  ["at file:///srv/agent.mjs:3:9", "at /srv/agent.mjs:3:9"],
  ["Authorization: Bearer abc.def", "Authorization: [redacted]"],
  ["Authorization: Basic bWU6cHc=", "Authorization: [redacted]"],
  ["sent Bearer abc123 upstream", "sent Bearer [redacted] upstream"],
  ["Incorrect API key provided: dummy", "Incorrect API key provided: [redacted]"],
  ["used sk-proj-ab12****wxyz here", "used [redacted] here"],
  ["OPENAI_API_KEY=short next", "OPENAI_API_KEY=[redacted] next"],
  ['{"password": "two words"}', '{"password": [redacted]}'],
  ['{\\"apiKey\\":\\"abc\\"}', '{\\"apiKey\\":[redacted]}'],
  ["agent --api-key abc --acp", "agent --api-key [redacted] --acp"],
  ["Cookie: a=1; b=2 sent", "Cookie: [redacted] sent"],
  ["got eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln back", "got [redacted] back"],
  ["used ghp_exampleexample", "used [redacted]"],
  ["-----BEGIN PRIVATE KEY-----\nabc\ndef\n-----END PRIVATE KEY-----", "[redacted]"],
  ["with 0123456789abcdef0123456789abcdef", "with [redacted]"],
  ["with aB3dE5fG7hJ9kL1mN2", "with [redacted]"],
  ["for jo.doe+ai@mail.example.org.", "for [e-mail]."],
  ["in organization org-AbCdEfGh on tokens", "in organization [id] on tokens"],
  ["ses_d539d309cffeKs3gFnq9muzeiJ in wrk_01EXAMPLE, req_011CTabc", "[id] in [id], [id]"],
  ["Request ID: abc", "Request ID: [id]"],
  ["account 123456789012 of projects/987654321", "account [id] of projects/[id]"],
  ["thread 123e4567-e89b-12d3-a456-426614174000", "thread [id]"],
  ["sk-\x1b[0mabc\0def", "[redacted]"],
  [" one\r\n\ttwo\n", "one two"],
])("%j is sanitized to %j", (text, expected) => {
  expect(sanitize(text)).toBe(expected);
  expect(sanitize(expected)).toBe(expected);
});

test.each([
  "ENOENT: no such file, open '/home/jo/my-project/src/user_settings/task-runner.ts'",
  "C:\\Users\\jo\\org-chart\\convertBase64ToUint8Array.ts",
  "/srv/app/node_modules/socket.io/index.js:429:3",
  "/home/jo/project/2026-12-25-notes.md",
  "claude-sonnet-4-5-20250929, gpt-5.1-codex-max and Qwen/Qwen3-Coder-480B-A35B-Instruct-FP8",
  "us.anthropic.claude-3-5-sonnet-20241022-v2:0",
  "Child 3fa85f64 and request 12345678 ended",
  "npx --yes @agentclientprotocol/claude-agent-acp@0.101.0",
  "max_tokens: 4096 exceeds 100000 tokens. Resets in 4hr 19min.",
  "Invalid bearer token",
  "配额已用完 🙂",
])("%j survives", (text) => {
  expect(sanitize(text)).toBe(text);
});

test("a long text is cut on a character, and a secret across the cut does not show", () => {
  expect(sanitize("🙂".repeat(600))).toBe(`${"🙂".repeat(511)}…`);
  expect(sanitize("é".repeat(1024))).toBe("é".repeat(1024));
  expect(sanitize(`${"a ".repeat(1018)}${"0123456789abcdef".repeat(2)} end`)).not.toContain("0123");
});

test("any text comes out within 2,048 bytes and with no control character", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 3000, size: "max" }), (text) => {
      expect(Buffer.byteLength(sanitize(text))).toBeLessThanOrEqual(2048);
      expect(sanitize(text)).not.toMatch(/\p{Cc}/u);
    }),
    { seed: 7 },
  );
});

test.each(["a", "a.", "a-", "a@", "1", 'key="', "eyJ-", "org-", "--a", "cookie:", "\x1b]", "\x1b ", "user "])(
  "a megabyte of %j does not hang",
  (piece) => {
    expect(sanitize(piece.repeat(1_000_000 / piece.length)).length).toBeLessThanOrEqual(2048);
  },
);

test.each([
  ["\x1b[1;31mred\x1b[0m\n\tnext", "red\n\tnext"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"],
  ["a\x1b]52;c;aGk=\x07b", "ab"],
  ["a\x1b]0;never closed\nb", "a\nb"],
  ["a\x9b2Jb\x1bcc\x1b", "abc"],
  ["safe\rfake\b\x07\x7f", "safefake"],
  ["a\u202eb\u2066c", "abc"],
  ["👩‍💻 שלום", "👩‍💻 שלום"],
])("%j is printed as %j", (text, expected) => {
  expect(printable(text)).toBe(expected);
});
