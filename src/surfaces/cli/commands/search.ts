import { oneLine } from "../../../failures/printable.js";
import type { Hit } from "../../../features/search/index.js";
import { formatDuration } from "../../../format.js";
import type { Requests } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import { ask } from "../daemon-link.js";
import { count } from "../options.js";
import { print, printJson, stdout, tell } from "../output.js";
import { table } from "../view/text.js";

export const searchCommand = new BroodCommand("search", "find words in what children were told, said and did")
  .description("Find the prompts, messages and titles of tool calls that have all of these words, the newest first.")
  .argument("<text...>", "plain words, paths or identifiers; put -- before one that begins with a dash")
  .option("--job <name>", "only that job's children, and their descendants")
  .option("--since <duration>", "only the last 12h, 7d and so on")
  .option("--limit <n>", "how many to show (default: 20)", count)
  .json()
  .examples("brood search src/parser.ts", "brood search flaky test --since 12h")
  .action(async (words: string[], { json, ...filters }: JsonOptions<Omit<Requests["search"], "text">>) => {
    const hits = await ask("search", { ...filters, text: words.join(" ") });
    if (json) return printJson(hits);
    if (hits.length > 0) return print(hitTable(hits));
    const { job, since } = filters;
    const scope = `${job ? ` in the job ${job}` : ""}${since ? ` in the last ${since}` : ""}`;
    tell(`Nothing matches${scope}. Only whole words are found.`);
  });

function hitTable(hits: Hit[]): string {
  const rows = hits.map(({ child, name = "", at, kind, snippet }) => {
    const age = formatDuration(Date.now() - Date.parse(at));
    return [child, oneLine(name), age, kind, oneLine(snippet)];
  });
  return table(["ID", "NAME", "AGE", "KIND", "TEXT"], rows, stdout);
}
