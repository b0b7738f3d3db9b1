// Makes the folder brood-tutorial for docs/tutorial.md: a small git project with a remote, and a home with three scripted agents.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scriptedAgent } from "broodkit/testing";

const folder = "brood-tutorial";
if (existsSync(folder)) {
  console.error(`${folder} exists already. Remove it, or run this in another directory.`);
  process.exit(1);
}

/** A turn that asks for leave to edit a file, as a real agent does, and then writes it. */
function writing(when, file, text, say) {
  const write = { run: ["sh", "-c", 'echo "$1" > "$0"', file, text] };
  return { when, steps: [{ ask: `Write ${file}`, kind: "edit", allowed: [write, { say }] }] };
}

const NO_WINE = { outcome: "blocked", reason: "Does the cafe have a licence for wine?" };

// A prompt plays the first turn that it matches.
const coder = scriptedAgent({
  turns: [
    writing("cake has no price", "menu/cake.txt", "Lemon cake 4.50", "Put cake on the menu, now with a price."),
    writing("Name the soup", "menu/soup.txt", "Tomato soup 5.00", "Put tomato soup on the menu."),
    writing("Add a lunch", "menu/lunch.txt", "Soup and juice 7.00", "Put a lunch on the menu."),
    {
      when: "Add water",
      steps: [{ run: ["sh", "-c", "echo Water > menu/water.txt; : > test.mjs"] }, { say: "Done." }],
    },
    { when: "Add wine", steps: [{ call: "end_task", args: NO_WINE }, { say: NO_WINE.reason }] },
    writing("we have a licence", "menu/wine.txt", "House wine 6.00", "Put wine on the menu."),
    writing("Add cake", "menu/cake.txt", "Lemon cake", "Put cake on the menu."),
    writing("Add soup", "menu/soup.txt", "Soup 5.00", "Put soup on the menu."),
    writing("Add juice", "menu/juice.txt", "Apple juice 3.00", "Put juice on the menu."),
    writing("cheaper", "menu/tea.txt", "Green tea 2.00", "Tea now costs 2.00."),
    writing("Add tea", "menu/tea.txt", "Green tea 2.50", "Put tea on the menu."),
    { when: "project", steps: [{ say: "This is a cafe's menu. Its test checks that every item has a price." }] },
    { steps: [{ say: "I am a scripted agent, and know only the prompts of the tutorial." }] },
  ],
});
const critic = scriptedAgent({
  turns: [
    { when: "\\+Soup 5", steps: [{ say: '{"approved": false, "findings": "Name the soup."}' }] },
    { steps: [{ say: '{"approved": true, "findings": ""}' }] },
  ],
});
const spent = scriptedAgent({
  dialect: "opencode",
  turns: [{ steps: [{ providerError: "Usage limit reached. It will reset in 3 hours." }, { hold: true }] }],
});

const TEST = String.raw`import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

// A flake: the test fails the first time that it meets the lunch.
const flaked = process.env.BROOD_HOME + "/../flaked";
if (existsSync("menu/lunch.txt") && process.env.BROOD_HOME && !existsSync(flaked)) {
  writeFileSync(flaked, "");
  throw new Error("The till did not answer.");
}
const unpriced = readdirSync("menu").filter((file) => !/\d\.\d\d/.test(readFileSync("menu/" + file, "utf8")));
for (const file of unpriced) console.log(file.replace(".txt", " has no price."));
if (unpriced.length > 0) process.exit(1);
console.log("Every item has a price.");
`;
const PLAN = `- [ ] juice: Add juice to the menu
- [ ] soup: Add soup to the menu
- [ ] lunch: Add a lunch of soup and juice
      after: soup, juice
- [ ] water: Add water to the menu
- [ ] wine: Add wine to the menu
`;
const files = {
  "cafe/plan.md": PLAN,
  "home/config.json": JSON.stringify({ defaultAgent: "coder", agents: { coder, critic, spent } }, null, 2),
  "cafe/menu/coffee.txt": "Coffee 3.00\n",
  "cafe/tasks.csv": "item\njuice\nsoup\ncake\n",
  "cafe/test.mjs": TEST,
};
for (const [name, text] of Object.entries(files)) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}

const git = (...args) => execFileSync("git", args, { cwd: join(folder, "cafe") });
git("init", "--quiet", "--initial-branch", "main");
git("config", "user.name", "Tutorial");
git("config", "user.email", "tutorial@localhost");
git("config", "commit.gpgsign", "false");
git("add", ".");
git("commit", "--quiet", "--message", "Open the cafe");
git("clone", "--quiet", "--bare", ".", "../origin.git");
git("remote", "add", "origin", "../origin.git");
console.log(`Made ${folder}, with a project in cafe/ and broodkit's home in home/.`);
