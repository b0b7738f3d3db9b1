import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readAttachment } from "../../src/config/attachments.js";
import { scratch, usageError } from "./scratch.js";

test.each([
  ["image/png", "\x89PNG\r\n\x1a\n"],
  ["image/jpeg", "\xff\xd8\xff\xe0"],
  ["image/gif", "GIF89a"],
  ["image/webp", "RIFF\n\0\0\0WEBP"],
  ["application/pdf", "%PDF-1.7"],
  ["application/octet-stream", "PK\x03\x04\0\0"],
])("%s is known by its content, whatever its name", (mimeType, content) => {
  const bytes = Buffer.from(content, "latin1");
  const path = join(scratch({ "a.txt": bytes }).root, "a.txt");
  expect(readAttachment(path)).toEqual({ path, mimeType, base64: bytes.toString("base64") });
});

test.each(["utf8", "utf16le", "latin1"] as const)("text saved as %s is decoded", (encoding) => {
  const text = "Café \x1b[31mfailed\r\n";
  const path = join(
    scratch({ "a.png": Buffer.from(encoding === "utf16le" ? `\ufeff${text}` : text, encoding) }).root,
    "a.png",
  );
  expect(readAttachment(path)).toEqual({ path, mimeType: "text/plain", text });
});

test("what is missing, too large or not a file is refused without blocking", () => {
  const { root } = scratch({ big: "" });
  truncateSync(join(root, "big"), 20 * 2 ** 20 + 1);
  execFileSync("mkfifo", [join(root, "pipe")]);
  const causes = {
    gone: "there is no such file",
    project: "it is a folder",
    pipe: "it is a device, a pipe",
    big: "it is larger than 20 MB",
  };
  for (const [name, cause] of Object.entries(causes)) {
    expect(() => readAttachment(join(root, name))).toThrow(usageError(`${name}: ${cause}`));
  }
});
