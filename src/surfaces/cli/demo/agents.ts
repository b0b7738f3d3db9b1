import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtFile } from "../../../package.js";
import { type Script, type Step, scriptedAgent } from "../../../testing/index.js";

/** Writes the demo's scripted agents into the home's settings. */
export function writeAgents(home: string): void {
  const held = (result: string): Script => ({ turns: [{ steps: [{ until: gateFile(home) }, { say: result }] }] });
  const scripts: Record<string, Script> = {
    planner: PLANNER,
    writer: held("Changelog drafted: 3 features, 5 fixes."),
    tester: held("All 214 tests pass."),
    reviewer: {
      dialect: "opencode",
      turns: [
        { steps: [{ providerError: "Usage limit reached. It will reset in 3 hours 20 minutes." }, { hold: true }] },
      ],
    },
    linter: { turns: [{ steps: [{ hold: true }] }] },
  };
  const agents = Object.entries(scripts).map(([name, script]: [string, Script]) => [
    name,
    scriptedAgent({ ...script, log: logFile(home) }),
  ]);
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: Object.fromEntries(agents) }));
}

/** The writer and the tester work until this is called. */
export function letWorkFinish(home: string): void {
  writeFileSync(gateFile(home), "");
}

/** Each agent process logs its own id as it starts. */
export function agentPids(home: string): number[] {
  const log = existsSync(logFile(home)) ? readFileSync(logFile(home), "utf8") : "";
  return [...log.matchAll(/^\{"pid":(\d+)/gm)].map(([, pid]: RegExpExecArray) => Number(pid));
}

const PLANNER: Script = {
  turns: [
    {
      when: "(?=[^]*Changelog drafted)(?=[^]*tests pass)",
      steps: words("The changelog is drafted and the tests pass. The review has to wait for its limit to reset."),
    },
    {
      when: "Prepare the release",
      steps: [
        { think: "Four separate jobs. I will hand them out." },
        ...delegate("writer", "docs", "Draft the changelog", "--background"),
        ...delegate("tester", "tests", "Run the test suite"),
        ...delegate("reviewer", "review", "Review the diff"),
        ...delegate("linter", "lint", "Lint everything"),
      ],
    },
    { steps: [{ say: "I have no reports." }] },
  ],
};

/** The real command, run from the agent's own process, where BROOD_CHILD_ID makes it join the tree. */
function delegate(agent: string, name: string, task: string, ...flags: string[]): Step[] {
  const command = ["run", "-a", agent, "--name", name, ...flags];
  return [
    { tool: `brood ${command.join(" ")} "${task}"`, kind: "execute" },
    { run: [process.execPath, builtFile("brood.cjs"), ...command, task] },
  ];
}

function words(sentence: string): Step[] {
  return sentence.split(/(?<= )/).flatMap((word: string) => [{ say: word }, { sleep: 25 }]);
}

function gateFile(home: string): string {
  return join(home, "finish");
}

function logFile(home: string): string {
  return join(home, "agents.log");
}
