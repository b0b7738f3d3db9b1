// How long it takes for one thing to lead to the next.
import { atMost, ms } from "../figures.mjs";
import { here } from "../lab.mjs";

export async function wake(lab) {
  const { stdout } = await lab.node(here("hosted.mjs"), lab.build.library);
  return [{ work: "a child's end to its idle parent's next prompt", ...atMost(JSON.parse(stdout), 5, ms) }];
}
