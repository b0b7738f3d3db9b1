import { z } from "zod";
import { BroodError } from "../../lifecycle/index.js";
import type { Request } from "../events/index.js";
import { defineFeature, id, method, optionsOf, text } from "../feature.js";
import { openRequests, REQUESTS_TABLE, type Reply } from "./open-requests.js";
import { askInTurn, askWithTool, takeUpRequest } from "./questions.js";

export { openRequests, type Reply } from "./open-requests.js";

/** A permission takes `allow`, and a question `text`. To deny a question is to leave it to the agent's judgement. */
const answerInput = z.strictObject({
  request: id,
  allow: z.boolean().optional(),
  always: z.boolean().optional(),
  reason: text.optional(),
  text: text.optional(),
});

/** Holds what waits for a person, and lets a child ask them a question. */
export const requests = defineFeature({
  migrations: { 2: REQUESTS_TABLE },
  hooks: (core) => ({
    runStarted(run, takenUp) {
      if (takenUp) for (const request of openRequests(core).leftFor(run.child.id)) takeUpRequest(core, run, request);
    },
    configureSession({ child }, terms) {
      const run = core.life.live.get(child.id);
      if (optionsOf<{ delegate: boolean }>(child).delegate) terms.tools.add("questions");
      if (run) terms.askUser = (turn, question) => askInTurn(core, run, turn, question);
    },
  }),
  methods: {
    /** Oldest first. A child sees those of its own tree. */
    requests: method({
      input: z.strictObject({}),
      access: "tree",
      handle(call): Request[] {
        const rootOf = (child: string): string => call.life.child(child).root;
        const { child: self } = call.actor();
        return openRequests(call).all.filter(({ child }) => !self || rootOf(child) === rootOf(self));
      },
    }),
    /** Gives the request that it has closed. */
    answer: method({
      input: answerInput,
      access: { only: "person", act: "answers a request" },
      route: "act",
      handle(call, given): Request {
        const { request, close } = openRequests(call).find(given.request);
        close(replyTo(request, given));
        return request;
      },
    }),
    askUser: method({
      input: z.strictObject({ question: text.max(16_000), options: z.array(text.max(1000)).max(20).optional() }),
      access: "tree",
      handle: async (call, question) => call.caller.handOver(await askWithTool(call, question), call.signal),
    }),
  },
});

function replyTo({ id, kind }: Request, { allow, always, reason, text }: z.output<typeof answerInput>): Reply {
  if (allow === false) return { outcome: "denied", reason };
  if (kind === "permission" && allow) return { outcome: "approved", always };
  if (kind === "question" && text !== undefined) return { outcome: "answered", text };
  const way = kind === "question" ? `\`brood answer ${id} TEXT\`` : `\`brood approve ${id}\` or \`brood deny ${id}\``;
  throw new BroodError("usage", `${id} is a ${kind === "question" ? kind : "permission request"}. Use ${way}.`);
}
