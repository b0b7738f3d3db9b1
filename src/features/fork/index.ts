import { BroodError } from "../../lifecycle/index.js";
import { defineFeature, id, option, runnerOf } from "../feature.js";

const BRIEFING =
  "You are a fork. The conversation so far is another agent's, and is only background for you: do not go on with " +
  "its work, and do not wait for a tool call or a child of its own. Do only the task that follows.";

/** A fork is a child whose chain and work go on from where its source's stand now. The source is not touched. */
export const fork = defineFeature({
  options: { fork: option(id, { flag: "--fork <id>", help: "start with that child's conversation" }) },
  hooks: ({ life }) => ({
    plan({ call, request, spec }) {
      if (request.fork === undefined) return;
      const source = call.find(request.fork);
      if (source.spec.origin) {
        const advice = "Start a child with a prompt that says all it needs.";
        throw new BroodError("refused", `${source.id} is a fork, and a fork cannot fork. ${advice}`);
      }
      spec.origin = { child: source.id, position: life.store.lastPosition(source.id) };
      if (spec.agent === source.spec.agent) spec.model = request.model ?? source.spec.model;
    },
    configureSession({ child }, terms) {
      const { origin, cwd } = child.spec;
      if (!origin) return;
      terms.instructions.push(BRIEFING);
      // Once it has had a turn, a new fork of the source would know nothing of its task.
      if (child.run > 1 || life.live.get(child.id)?.row.generation !== 0) return;
      // The agent's own session serves only in the same directory: OpenCode ignores a new one.
      const source = life.child(origin.child);
      if (source.spec.cwd === cwd && runnerOf(source) === runnerOf(child)) terms.forkOf = source.memory;
    },
  }),
});
