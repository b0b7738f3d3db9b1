import type { Script, Step } from "../../../testing/index.js";

type Turn = Script["turns"][number];

const cart = (price: string): string =>
  `export const total = (items) => items.reduce((sum, it) => sum + ${price}, 0);\n`;
const email = (test: string): string => `export const isEmail = (text) => ${test};\n`;
const format = (amount: string): string => `export const format = (amount) => "$" + ${amount};\n`;

/** The first commit of a small shop. */
export const FILES: Record<string, string> = {
  "cart.mjs": cart("it.price"),
  "format.mjs": format("amount.toFixed(2)"),
  "test.mjs": `import { total } from "./cart.mjs";
import { format } from "./format.mjs";

const shown = format(total([{ price: 2, count: 1 }, { price: 3, count: 1 }]));
console.log(shown === "$5.00" ? "The tests pass." : "Expected $5.00, but got " + shown + ".");
process.exitCode = shown === "$5.00" ? 0 : 1;
`,
};

/** Each task, and what the coder does when it is given it. */
export const TASKS: Record<string, Step[]> = {
  "Count quantities in the total": edit("cart.mjs", cart("it.price * it.count"), "Each price now counts by quantity."),
  "Leave gifts out of the total": edit("cart.mjs", cart("(it.gift ? 0 : it.price)"), "Gifts are now free."),
  "Validate email addresses": edit("email.mjs", email('text.includes("@")'), "I added isEmail."),
  "Simplify the price format": edit("format.mjs", format("amount"), "I dropped the needless toFixed."),
  "Write a README": [spend(0.02), { providerError: "Usage limit reached. It will reset in 3 hours." }, { hold: true }],
};

const BOTH = cart("(it.gift ? 0 : it.price * it.count)");
const RESOLVED = "I resolved the conflict in cart.mjs: quantities count, and gifts are free.";
const MENDED = "The reviewer was right: a lone @ passed. It no longer does.";

/** What the coder does when the merge queue or the reviewer sends its work back. */
export const SECOND_TRIES: Turn[] = [
  { when: "These files conflict: cart.mjs", steps: edit("cart.mjs", BOTH, RESOLVED) },
  { when: "It takes a lone @", steps: edit("email.mjs", email("/^[^@ ]+@[^@ ]+$/.test(text)"), MENDED) },
  { when: "Expected \\$5.00", steps: [spend(0.05), { say: "The check fails, but I am sure that the test is wrong." }] },
];

export const SPARE: Turn[] = [{ steps: edit("README.md", "# A small shop\n", "I wrote the README.") }];

export const CRITIC: Turn[] = [
  { when: "\\n\\+.*text\\.includes", steps: verdict(false, "It takes a lone @ for an address.") },
  { steps: verdict(true, "") },
];

function edit(file: string, content: string, report: string): Step[] {
  return [
    { tool: `Edit ${file}`, kind: "edit" },
    { run: ["/bin/sh", "-c", 'printf %s "$1" > "$0"', file, content] },
    spend(0.14),
    { say: report },
  ];
}

function verdict(approved: boolean, findings: string): Step[] {
  return [spend(0.03), { say: JSON.stringify({ approved, findings }) }];
}

function spend(costUsd: number): Step {
  return { usage: { inputTokens: Math.round(costUsd * 210_000), outputTokens: Math.round(costUsd * 9000), costUsd } };
}
