// Starts one real Gitea on loopback for all the tests of this folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const NOBODY = 65534;
const PASSWORD = "password-of-a-test";

/** `mate` and `dev` will write to each repository, `reader` will read it, and `stranger` has no part in it. */
const USERS = ["owner", "dev", "mate", "reader", "stranger"];

export default async function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "brood-gitea-"));
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const url = `http://127.0.0.1:${port}`;

  // Gitea does not run as root, and another user may have no way to the checkout.
  const isRoot = process.getuid() === 0;
  const program = join(folder, "gitea");
  copyFileSync(".ci/tools/gitea/bin/gitea", program);
  chmodSync(program, 0o755);
  mkdirSync(join(folder, "custom/conf"), { recursive: true });
  const user = isRoot ? "nobody" : userInfo().username;
  writeFileSync(join(folder, "custom/conf/app.ini"), settings(user, port, url));
  if (isRoot) execFileSync("chown", ["-R", `${NOBODY}`, folder]);
  const env = { PATH: "/usr/bin:/bin", HOME: folder, USER: user, GITEA_WORK_DIR: folder };
  const options = { cwd: folder, env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  execFileSync(program, ["migrate"], options);
  const account = ["--username", "root", "--password", PASSWORD, "--email", "root@example.com"];
  execFileSync(program, ["admin", "user", "create", "--admin", "--must-change-password=false", ...account], options);

  const server = spawn(program, ["web"], { ...options, stdio: "ignore" });
  const stop = async () => {
    if (server.kill("SIGKILL")) await once(server, "exit");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  while (!(await fetch(`${url}/api/v1/version`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`Gitea exited with code ${server.exitCode}.`);
    await sleep(100);
  }
  const post = async (as, path, body) => {
    const headers = { authorization: `Basic ${btoa(`${as}:${PASSWORD}`)}`, "content-type": "application/json" };
    return (await fetch(`${url}/api/v1${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  const tokens = {};
  for (const username of USERS) {
    const email = `${username}@example.com`;
    await post("root", "/admin/users", { username, email, password: PASSWORD, must_change_password: false });
    tokens[username] = (await post(username, `/users/${username}/tokens`, { name: "all", scopes: ["all"] })).sha1;
  }
  const readOnly = await post("dev", "/users/dev/tokens", { name: "read", scopes: ["read:repository"] });
  provide("gitea", { url, tokens: { ...tokens, readOnly: readOnly.sha1 } });
  return stop;
}

function settings(user, port, url) {
  return `RUN_USER = ${user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 2
[log]
LEVEL = Error
`;
}
