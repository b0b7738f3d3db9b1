import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findHome } from "../../../config/home.js";
import { workingDirectory } from "../../../config/working-directory.js";
import { daemonFolder } from "../../../supervisor/daemon/address.js";
import { connectDaemon } from "../../../supervisor/daemon/client.js";
import { BroodCommand } from "../command.js";
import { print, tell } from "../output.js";

export const uiCommand = new BroodCommand("ui", "open the dashboard")
  .description(
    "Print the dashboard's address and, on a terminal, open it. Whoever has the address can run agents as you.",
  )
  .option("--no-open", "only print the address")
  .examples("brood ui", "BROWSER=firefox brood ui")
  .action(async ({ open }: { open: boolean }) => {
    const home = findHome(process.env);
    const connection = await connectDaemon({ home, env: process.env, cwd: workingDirectory() });
    const address = await connection.api.dashboard().finally(() => connection.close());
    await print(address);
    const browser = open && process.stdout.isTTY && browserOf(process.env);
    if (browser) await openIn(browser, writeRedirectPage(home, address));
  });

function browserOf({ BROWSER, DISPLAY, WAYLAND_DISPLAY }: NodeJS.ProcessEnv): string | undefined {
  if (BROWSER) return BROWSER;
  if (process.platform === "darwin") return "open";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

/** A private file that leads to the address, since every user can read a browser's command line. */
function writeRedirectPage(home: string, address: string): string {
  const file = join(daemonFolder(home), "dashboard.html");
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${address}">\n`, { mode: 0o600 });
  return file;
}

async function openIn(browser: string, file: string): Promise<void> {
  const opener = spawn(browser, [file], { detached: true, stdio: "ignore" });
  opener.unref();
  await once(opener, "spawn").catch(() => tell(`Cannot start ${browser}. Open the address yourself, or set BROWSER.`));
}
