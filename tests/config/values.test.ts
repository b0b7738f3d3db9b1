import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parseDuration } from "../../src/config/duration.js";
import { findHome } from "../../src/config/home.js";
import { decodeText } from "../../src/config/text-file.js";

test.each([
  [90, 90_000],
  [0, 0],
  [0.25, 250],
  ["90", 90_000],
  ["90s", 90_000],
  ["500ms", 500],
  ["5m", 300_000],
  ["1.5h", 5_400_000],
  ["7d", 604_800_000],
])("the duration %j is %i ms", (value, expected) => {
  expect(parseDuration(value)).toBe(expected);
});

test.each(["", "s", "-1", -1, "5M", "1,5h", "0x10", "soon", "9".repeat(30), Number.NaN, Number.POSITIVE_INFINITY])(
  "%s is not a duration",
  (value) => {
    expect(parseDuration(value)).toBeUndefined();
  },
);

test("the home is $BROOD_HOME made absolute, else in the state folder", () => {
  const usual = process.platform === "darwin" ? "/u/Library/Application Support/broodkit" : "/u/.local/state/broodkit";
  expect(findHome({ BROOD_HOME: "state" })).toBe(resolve("state"));
  expect(findHome({ BROOD_HOME: "~/state", HOME: "/u" })).toBe("/u/state");
  expect(findHome({ XDG_STATE_HOME: "/state", HOME: "/u" })).toBe("/state/broodkit");
  expect(findHome({ BROOD_HOME: "", XDG_STATE_HOME: "relative", HOME: "/u" })).toBe(usual);
});

const TEXT = "a “café” €";

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a mark", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16 LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16 BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
  ["Windows-1252", Buffer.from("a \x93caf\xe9\x94 \x80", "latin1")],
])("a file in %s is decoded", (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
});
