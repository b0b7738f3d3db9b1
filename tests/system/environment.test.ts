import { expect, test } from "vitest";
import { withDirectLoopback } from "../../src/system/environment.js";

const PROXY = "http://127.0.0.1:1";
const LOOPBACK = "localhost,127.0.0.1,::1";

test.each(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"])(
  "with %s set, loopback is left out in both spellings",
  (name) => {
    expect(withDirectLoopback({ [name]: PROXY })).toEqual({ [name]: PROXY, NO_PROXY: LOOPBACK, no_proxy: LOOPBACK });
  },
);

test.each([
  [{ NO_PROXY: ".corp, localhost", no_proxy: "" }, `.corp,${LOOPBACK}`, `.corp,${LOOPBACK}`],
  [{ NO_PROXY: "a", no_proxy: "b" }, `a,${LOOPBACK}`, `b,${LOOPBACK}`],
  [{ no_proxy: "*" }, "*", "*"],
])("the user's own list %j is kept", (own, NO_PROXY, no_proxy) => {
  expect(withDirectLoopback({ HTTP_PROXY: PROXY, ...own })).toMatchObject({ NO_PROXY, no_proxy });
});

test("with no proxy, nothing is added", () => {
  expect(withDirectLoopback({ HTTP_PROXY: "" })).toEqual({ HTTP_PROXY: "" });
});
