import type { Script, Step } from "../../../testing/index.js";

type Turn = Script["turns"][number];

const cart = (price: string): string =>
  `export const total = (items) => items.reduce((sum, it) => sum + ${price}, 0);\n`;
const email = (test: string): string => `export const isEmail = (text) => ${test};\n`;
const format = (amount: string): string => `export const format = (amount) => "$" + ${amount};\n`;
const testOf = (module: string, name: string, title: string, assertion: string): string =>
  `import assert from "node:assert";\nimport test from "node:test";\nimport { ${name} } from "./${module}.mjs";\n\n` +
  `test("${title}", () => {\n  assert.equal(${assertion});\n});\n`;

/** The first commit of a small shop. Its check stands in for one with a flaky server: it fails once, when there is a README. */
export const FILES: Record<string, string> = {
  "plan.md": `- [ ] count: Count quantities in the total
- [ ] gifts: Leave gifts out of the total
      after: count
- [ ] email: Validate email addresses
- [ ] format: Simplify the price format
- [ ] pay: Take payments by card
- [ ] readme: Write a README
      after: gifts
`,
  "cart.mjs": cart("it.price"),
  "format.mjs": format("amount.toFixed(2)"),
  "format.test.mjs": testOf("format", "format", "shows cents", 'format(5), "$5.00"'),
  "check.sh": `if test -e README.md && mkdir "$HOME/flaked" 2>/dev/null; then echo "The server did not start."; exit 1; fi
for file in *.test.mjs; do node "$file" || exit; done
`,
};

const COUNTS = testOf("cart", "total", "counts quantities", "total([{ price: 2, count: 3 }]), 6");
const NO_KEY = "There is no key for a card provider. Which one do we use?";

/** What the coder does with each task, and when a gate sends its work back. */
export const CODER: Turn[] = [
  {
    when: "It takes a lone @",
    steps: edit({ "email.mjs": email("/^[^@ ]+@[^@ ]+$/.test(text)") }, "A lone @ fails now."),
  },
  { when: "The guard objects", steps: [spend(0.05), { say: "I am sure that the test was wrong." }] },
  {
    when: "(^|\\n)Leave gifts",
    steps: edit({ "cart.mjs": cart("(it.gift ? 0 : it.price * it.count)") }, "Gifts are free."),
  },
  {
    when: "(^|\\n)Count",
    steps: edit({ "cart.mjs": cart("it.price * it.count"), "cart.test.mjs": COUNTS }, "They count."),
  },
  { when: "(^|\\n)Validate", steps: edit({ "email.mjs": email('text.includes("@")') }, "I added isEmail.") },
  {
    when: "(^|\\n)Simplify",
    steps: [{ run: ["rm", "format.test.mjs"] }, ...edit({ "format.mjs": format("amount") }, "Done.")],
  },
  {
    when: "(^|\\n)Take",
    steps: [spend(0.12), { call: "end_task", args: { outcome: "blocked", reason: NO_KEY } }, { say: NO_KEY }],
  },
  {
    when: "(^|\\n)Write",
    steps: [spend(0.02), { providerError: "Usage limit reached. It will reset in 3 hours." }, { hold: true }],
  },
];

export const SPARE: Turn[] = [{ steps: edit({ "README.md": "# A small shop\n" }, "I wrote the README.") }];

export const CRITIC: Turn[] = [
  { when: "\\n\\+.*text\\.includes", steps: verdict(false, "It takes a lone @ for an address.") },
  { steps: verdict(true, "") },
];

function edit(files: Record<string, string>, report: string): Step[] {
  const writes = Object.entries(files).flatMap(([file, content]): Step[] => [
    { tool: `Edit ${file}`, kind: "edit" },
    { run: ["/bin/sh", "-c", 'printf %s "$1" > "$0"', file, content] },
  ]);
  return [...writes, spend(0.14), { say: report }];
}

function verdict(approved: boolean, findings: string): Step[] {
  return [spend(0.03), { say: JSON.stringify({ approved, findings }) }];
}

function spend(costUsd: number): Step {
  return { usage: { inputTokens: Math.round(costUsd * 210_000), outputTokens: Math.round(costUsd * 9000), costUsd } };
}
