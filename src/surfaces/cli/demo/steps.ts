import { type Child, isLive } from "../../../lifecycle/records.js";
import type { Api } from "../../../supervisor/api.js";
import type { Link } from "../daemon-link.js";
import { reportRemarks } from "../view/reports.js";
import { letWorkFinish } from "./agents.js";
import type { Stage } from "./presenter.js";

const ended = (child: Child): boolean => !isLive(child.state);

export async function tellStory(stage: Stage, link: Link, home: string): Promise<void> {
  await stage.scene("A lead hands out work");
  const prompt = "Prepare the release";
  await stage.type(`brood run -a planner --name lead --background "${prompt}"`, (api: Api) =>
    api.spawn({ agent: "planner", name: "lead", prompt, background: true }),
  );
  await stage.until("tests");
  await stage.transcript("lead", "thought", "tool");
  await stage.ps();

  await stage.scene("The tests are slow, and the lead is stuck waiting");
  const tests = await stage.type("brood promote tests", (api: Api) => api.promote({ id: "tests" }));
  await stage.say(
    `tests is now in the ${tests.state}, still on run ${tests.run}: nothing started over. The lead moves on.`,
  );

  await stage.scene("The reviewer hits a usage limit, and its agent just goes silent");
  await stage.until("lint");
  await stage.transcript("lead", "tool");
  const { report } = await link.once((api: Api) => api.show({ id: "review" }));
  await stage.say("Its only sign was one line on stderr. Instead of hanging for hours, the lead got this:");
  if (report) await stage.show(reportRemarks(report, stage.surface).join("\n"));

  await stage.scene("You cancel the lead");
  const cancelled = await stage.type("brood cancel lead", (api: Api) => api.cancel({ id: "lead" }));
  const { children: survivors } = await link.once((api: Api) => api.list({}));
  await stage.say(`Cancelled: ${names(cancelled)}. In the background, and so still working: ${names(survivors)}.`);
  await stage.ps();

  await stage.scene("They finish, and their reports wait for the lead's next turn");
  letWorkFinish(home);
  for (const name of ["docs", "tests"]) await stage.until(name, ended);
  const { unread } = await stage.until("lead");
  await stage.say(
    `Its inbox holds ${unread} reports. The reviewer's is back too: the turn that took it did not finish.`,
  );
  const followUp = "Where do we stand?";
  await stage.type(`brood send lead "${followUp}"`, (api: Api) =>
    api.send({ id: "lead", prompt: followUp, background: true }),
  );
  await stage.until("lead", ended);
  await stage.transcript("lead", "report", "text");
}

function names(children: Child[]): string {
  return children.map((child: Child) => child.name).join(" and ") || "none";
}
