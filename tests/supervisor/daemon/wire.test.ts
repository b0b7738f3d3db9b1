import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { receive, send } from "../../../src/supervisor/daemon/wire.js";

const result = (id: number, value: unknown) => ({ type: "result" as const, id, value });

test("long texts arrive whole and are not overtaken", async () => {
  const text = '"\\\n😀é\ud800'.repeat(200_000);
  const messages = [result(1, { text, others: ["short", `${text}!`] }), result(2, "short"), result(3, text)];
  const socket = new PassThrough() as unknown as Socket;
  for (const message of messages) send(socket, message);

  const received: unknown[] = [];
  await new Promise((resolve) => {
    receive(socket, (message) => received.push(message) === messages.length && resolve(undefined));
  });
  expect(JSON.stringify(received) === JSON.stringify(messages)).toBe(true);
});
