import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { Cli } from "./cli.js";
import { git, repository, write } from "./repository.js";
import { readLog } from "./world.js";

export const sh = (script: string) => ({ run: ["sh", "-c", script] });
export const verdict = (approved: boolean, findings = "") => ({ say: JSON.stringify({ approved, findings }) });

/** A turn of a scripted agent, for a prompt that matches: it runs a script, and then says something. */
export const on = (when: string, script: string, say = "Done.") => ({ when, steps: [sh(script), { say }] });

/** The command, typed in a repository of its own. Each scripted agent logs what it is sent. */
export class Night {
  readonly cli: Cli;
  readonly repo: string;

  /** A sandbox hides the home, so for one the `home` must be a folder beside the repository. */
  constructor(files?: Record<string, string>, home = "") {
    this.cli = new Cli(home);
    this.repo = this.cli.path("repo");
    mkdirSync(this.repo);
    repository(files, this.repo);
  }

  /** The first is the default. */
  agents(turnsOf: Record<string, object[]>): this {
    const scripts = Object.entries(turnsOf).map(([name, turns]) => [
      name,
      { turns, log: this.cli.path(`${name}.log`) },
    ]);
    this.cli.agents(Object.fromEntries(scripts));
    return this;
  }

  /** Adds to the user's settings. */
  settings(more: object): this {
    const settings = JSON.parse(readFileSync(this.cli.path("config.json"), "utf8"));
    write(this.cli.home, { "config.json": JSON.stringify({ ...settings, ...more }) });
    return this;
  }

  start(...args: string[]) {
    return this.cli.start(args, { cwd: this.repo });
  }

  run(...args: string[]) {
    return this.start(...args).done;
  }

  async json(...args: string[]) {
    const { stdout } = await this.run(...args, "--json");
    return stdout
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** Types a command that was advised. */
  type(command: string) {
    return this.run(...command.trim().split(" ").slice(1));
  }

  prompts(agent: string): string[] {
    return readLog(this.cli.path(`${agent}.log`)).prompts;
  }

  git(...args: string[]): string {
    return git(this.repo, ...args);
  }

  files(branch = "main"): string[] {
    return this.git("ls-tree", "-r", "--name-only", branch).split("\n");
  }

  /** A shell command that waits until `open(name)`, and first shows that it has been reached. */
  pause(name: string): string {
    return `touch ${this.cli.path(`${name}.reached`)}; until test -e ${this.cli.path(name)}; do sleep 0.02; done`;
  }

  hasReached(name: string): boolean {
    return existsSync(this.cli.path(`${name}.reached`));
  }
}
