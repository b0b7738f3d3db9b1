import { expect, test } from "vitest";
import { together } from "../../src/system/together.js";

test("those who come during a call are served by the next one, each with its own items", async () => {
  const calls = [];
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  async function job(all) {
    calls.push([...all]);
    await held;
    return all.map((item) => item.toUpperCase());
  }
  const ask = async (...items) => {
    const { result, offset } = await together("key", items, job);
    return result.slice(offset, offset + items.length);
  };

  const first = ask("a");
  await expect.poll(() => calls).toHaveLength(1);
  const later = [ask("b", "c"), ask(), ask("d")];
  release();

  expect(await Promise.all([first, ...later])).toEqual([["A"], ["B", "C"], [], ["D"]]);
  expect(calls).toEqual([["a"], ["b", "c", "d"]]);
});

test("a call that fails is the failure of all who shared it, and of nobody after them", async () => {
  const fail = () => together("failing", ["a"], () => Promise.reject(new Error("no")));
  expect((await Promise.allSettled([fail(), fail()])).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  expect(await together("failing", ["b"], async (all) => all)).toEqual({ result: ["b"], offset: 0 });
});
