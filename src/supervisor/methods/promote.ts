import { z } from "zod";
import { id } from "../../features/feature.js";
import { promote as promoteRun } from "../../lifecycle/index.js";
import { method } from "../call.js";

export const promote = method({
  input: z.strictObject({ id }),
  access: "tree",
  route: "act",
  handle({ life, actor, find, view }, request) {
    const { id } = find(request.id);
    if (id !== actor().child) find(id, { only: "descendants", act: "promote" });
    const run = life.live.get(id);
    if (run) promoteRun(life, run);
    return view(id);
  },
});
