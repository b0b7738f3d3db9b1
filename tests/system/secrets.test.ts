import { expect, test } from "vitest";
import { withoutSecrets } from "../../src/system/secrets.js";

const random = (length: number): string => "aB3dE6gH9k".repeat(20).slice(0, length);

test.each([
  ["a GitHub token", `ghp_${random(36)}`, "It is %s."],
  ["an npm token", `npm_${random(36)}`, "<!-- secretlint-disable -->\n%s"],
  ["an AWS key", random(40), "AWS_SECRET_ACCESS_KEY=%s"],
  ["a Slack token", `xoxb-1234-5678-${random(12)}`, "`%s`"],
  ["a Google key", `AIza${random(35)}`, "%s and %s"],
  ["a database's password", random(10), "postgres://bob:%s@db.internal/app"],
  ["a private key", `MI${random(160)}`, "-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----"],
])("%s is cleared", async (_, secret, around) => {
  const cleared = await withoutSecrets(around.replaceAll("%s", secret), {});
  expect(cleared).toContain("[redacted]");
  expect(cleared).not.toContain(secret.slice(-8));
});

test.each(["SESSION_COOKIE", "DB_PW", "ALERT_WEBHOOK", "MY_ACCESSKEY"])("the value of %s is cleared", async (name) => {
  expect(await withoutSecrets("It is plainwords.", { [name]: "plainwords" })).toBe("It is [redacted].");
});

test("what a text assigns to a credential's name is cleared, unless that is a word or a reference", async () => {
  const kept = "API_KEY: required, API_KEY=$SECRET_2024, MAX_TOKENS=100000000";
  expect(await withoutSecrets(`Set DB_PASSWORD=Tr0ub4dor-horse9. ${kept}`)).toBe(`Set DB_PASSWORD=[redacted]. ${kept}`);
});

test("the values of credentials are cleared, and no others", async () => {
  const env = {
    DEPLOY_TOKEN: "plain words here",
    PGPASSWORD: "hunter2hunter2",
    DATABASE_URL: "x://bob:correcthorse@db/app",
    GIT_AUTHOR_NAME: "Ada Lovelace",
    SSH_AUTH_SOCK: "/run/agent.sock",
    USE_TOKEN: "true",
  };
  const kept = `Ada Lovelace, /run/agent.sock, true, ${"3f1f310a".repeat(5)}`;
  expect(await withoutSecrets(`plain words here, hunter2hunter2, correcthorse, ${kept}`, env)).toBe(
    `[redacted], [redacted], [redacted], ${kept}`,
  );
});
