import { dirname } from "node:path";
import { z } from "zod";
import { type InitialSettings, initialSettings, writeSettings } from "../../config/initial-settings.js";
import { KNOWN_AGENTS } from "../../config/known-agents.js";
import { readHomeFile, readProjectFile } from "../../config/settings-file.js";
import { requireTrust, trustProject } from "../../config/trust.js";
import { validate } from "../../config/validate.js";
import { fallbackTarget, parseAgentAndModel } from "../../config/values.js";
import { resolveFrom } from "../../config/working-directory.js";
import type { Call, Core } from "../../features/feature.js";
import { askedTerms } from "../../landing/index.js";
import { planWorktree } from "../../worktrees/index.js";
import { method } from "../call.js";
import { catalogOf } from "../catalog.js";
import { tryBaseOf } from "../preflight.js";
import { requireWorkSetting } from "./work.js";

/** How a command of the settings did in a new worktree. It passed if there is no `fault`. */
export type Trial = { setting: "worktree.setup" | "merge.check"; command: string; fault?: string; output?: string };

/** Works out a project's settings, and unless it is a dry run, writes and trusts them. */
export const init = method({
  input: z.strictObject({
    cwd: z.string().optional(),
    check: z.string().optional(),
    setup: z.string().optional(),
    agent: z.string().min(1).optional(),
    review: fallbackTarget.optional(),
    fallback: z.array(fallbackTarget).optional(),
    sandbox: z.boolean().optional(),
    /** The person has seen the file, or has said that they need not. Without this, one that they have not trusted is refused. */
    yes: z.boolean().optional(),
    dryRun: z.boolean().optional(),
  }),
  access: { only: "person", act: "sets up a project" },
  async handle(call, { cwd: given, yes, dryRun, ...chosen }): Promise<InitialSettings> {
    const { home, env = {} } = call;
    const cwd = call.originalDirectory(resolveFrom(call.cwd, given));
    await planWorktree(home, cwd, env);
    // The project's own settings may not be trusted yet, so they have no say in this.
    const listed = catalogOf(call, "/", env).agents.filter(({ installed }) => installed);
    const installed = KNOWN_AGENTS.map(({ name }) => name).filter((name) =>
      listed.some((agent) => agent.name === name),
    );
    for (const named of [chosen.agent ?? [], chosen.review ?? [], chosen.fallback ?? []].flat())
      requireAgent(call, named, cwd);
    const settings = initialSettings(home, cwd, chosen, installed);
    if (dryRun) return settings;

    const existing = readProjectFile(home, cwd);
    if (!yes && existing?.path === settings.file) requireTrust(home, existing, readHomeFile(home).layer);
    writeSettings(settings);
    trustProject(home, dirname(settings.file));
    return settings;
  },
});

/** Runs the setup and the branch's check on the last commit, in a new worktree with the bounds that `work` gives. */
export const tryOut = method({
  input: z.strictObject({ cwd: z.string().optional() }),
  access: { only: "person", act: "tries a project's settings" },
  async handle(call, { cwd }): Promise<Trial[]> {
    const { env = process.env } = call;
    const settings = call.settings(resolveFrom(call.cwd, cwd), env);
    requireWorkSetting(settings);
    const { agent, review, fallback, sandbox = true } = settings.work;
    const request = validate(call.spawnInput, {
      prompt: "-",
      cwd,
      merge: true,
      into: "brood-trial",
      agent,
      review,
      fallback,
      sandbox,
    });
    const { spec } = (await call.prepareSpawn(request))().child;
    const { setting, fault, output } = (await tryBaseOf(call, spec)).failure ?? {};
    const trials: Trial[] = [
      { setting: "worktree.setup", command: settings.worktree.setup ?? "" },
      { setting: "merge.check", command: setting === "worktree.setup" ? "" : (askedTerms({ spec })?.check ?? "") },
    ];
    return trials
      .filter(({ command }) => command)
      .map((trial) => (trial.setting === setting ? { ...trial, fault, output } : trial));
  },
});

/** Throws unless it is an agent of the user's, or one that the project's file names. */
function requireAgent(call: Call & Core, named: string, cwd: string): void {
  const { home, env = {} } = call;
  const { agent } = parseAgentAndModel(named);
  if (!readProjectFile(home, cwd)?.layer.agents?.[agent])
    call.chooseAgent(agent, { cwd, env, settings: call.settings("/", env) });
}
