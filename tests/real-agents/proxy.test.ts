import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { setUp } from "./harness.js";
import { opencode } from "./offline/opencode.js";
import { callThenSay } from "./provider.js";

test("behind a proxy, OpenCode reaches its own server and our tools directly", async () => {
  const asked: string[] = [];
  const proxy = createServer((request, response) => {
    asked.push(request.url ?? "");
    response.writeHead(502).end();
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const { run, env, requests } = await setUp(opencode, callThenSay("brood_list_agents", {}, "Finished."));
  Object.assign(env, { HTTP_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` });

  expect(await run("Who is there?")).toMatchObject({ code: 0, record: { text: "Finished." } });
  expect(JSON.stringify(requests[0]?.tools)).toContain("brood_list_agents");
  expect(asked.filter((url) => /127\.0\.0\.1|localhost/.test(url))).toEqual([]);
});
