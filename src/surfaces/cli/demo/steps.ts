import { type Child, isLive } from "../../../lifecycle/records.js";
import type { Api } from "../../../supervisor/api.js";
import type { Link } from "../daemon-link.js";
import { reportRemarks } from "../view/reports.js";
import { letWorkFinish } from "./agents.js";
import type { Presenter } from "./presenter.js";

const ended = (child: Child): boolean => !isLive(child.state);

export async function runSteps(presenter: Presenter, link: Link, home: string): Promise<void> {
  await presenter.heading("A lead hands out work");
  const prompt = "Prepare the release";
  await presenter.command(`brood run -a planner --name lead --background "${prompt}"`, (api: Api) =>
    api.spawn({ agent: "planner", name: "lead", prompt, background: true }),
  );
  await presenter.until("tests");
  await presenter.transcript("lead", "thought", "tool");
  await presenter.ps();

  await presenter.heading("The tests are slow, and the lead is stuck waiting");
  const tests = await presenter.command("brood promote tests", (api: Api) => api.promote({ id: "tests" }));
  await presenter.say(
    `tests is now in the ${tests.state}, still on run ${tests.run}: nothing started over. The lead moves on.`,
  );

  await presenter.heading("The reviewer hits a usage limit, and its agent just goes silent");
  await presenter.until("lint");
  await presenter.transcript("lead", "tool");
  const { report } = await link.act("show", { id: "review" });
  await presenter.say("Its only sign was one line on stderr. Instead of hanging for hours, the lead got this:");
  if (report) await presenter.show(reportRemarks(report, presenter.surface).join("\n"));

  await presenter.heading("You cancel the lead");
  const cancelled = await presenter.command("brood cancel lead", (api: Api) => api.cancel({ id: "lead" }));
  const { children: survivors } = await link.act("list", {});
  await presenter.say(`Cancelled: ${names(cancelled)}. In the background, and so still working: ${names(survivors)}.`);
  await presenter.ps();

  await presenter.heading("They finish, and their reports wait for the lead's next turn");
  letWorkFinish(home);
  for (const name of ["docs", "tests"]) await presenter.until(name, ended);
  const { unread } = await presenter.until("lead");
  await presenter.say(
    `Its inbox holds ${unread} reports. The reviewer's is back too: the turn that took it did not finish.`,
  );
  const followUp = "Where do we stand?";
  await presenter.command(`brood send lead "${followUp}"`, (api: Api) =>
    api.send({ id: "lead", prompt: followUp, background: true }),
  );
  await presenter.until("lead", ended);
  await presenter.transcript("lead", "report", "text");
}

function names(children: Child[]): string {
  return children.map((child: Child) => child.name).join(" and ") || "none";
}
