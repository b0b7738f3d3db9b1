import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { BroodError, codeOf } from "../../failures/errors.js";
import { builtFile } from "../../package.js";
import type { Admit, Dashboard } from "../../supervisor/daemon/daemon.js";
import { MARKER } from "../../system/marker.js";
import { type Asset, respond } from "./respond.js";
import { Tokens } from "./tokens.js";

const HOST = "127.0.0.1";
const ONLY_A_PERSON = "Only a person opens the dashboard, never an agent. Use a terminal of your own.";

export async function openDashboard(folder: string, admit: Admit): Promise<Dashboard> {
  // Read once, since an upgrade replaces the package under a daemon.
  const assets = new Map([
    ["/", asset("index.html", "text/html")],
    ["/main.js", asset("main.js", "text/javascript")],
    ["/main.css", asset("main.css", "text/css")],
    ["/icon.svg", asset("icon.svg", "image/svg+xml")],
  ]);
  const tokens = new Tokens(admit);
  const server = createServer((request, response) => {
    respond({ host, assets, tokens }, request, response).catch(() => response.destroy());
  });
  const host = `${HOST}:${await listen(server.unref(), join(folder, "dashboard-port"))}`;

  return {
    invite(identity) {
      // An agent in a shared process has the marker, but no id.
      if (identity.env.BROOD_CHILD_ID || identity.env[MARKER]) throw new BroodError("refused", ONLY_A_PERSON);
      return `http://${host}/#token=${tokens.issue(identity)}`;
    },
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      tokens.revokeAll();
      await closed;
    },
  };
}

function asset(file: string, type: string): Asset {
  return { type: `${type}; charset=utf-8`, body: readFileSync(builtFile(`web/${file}`)) };
}

/** On the last daemon's port if that is free, since only there can the pages that it served find this one. */
async function listen(server: Server, portFile: string): Promise<number> {
  const last = existsSync(portFile) ? Number(readFileSync(portFile, "utf8")) : 0;
  try {
    await once(server.listen(last, HOST), "listening");
  } catch (error) {
    if (!["EADDRINUSE", "EACCES", "ERR_SOCKET_BAD_PORT"].includes(codeOf(error) ?? "")) throw error;
    await once(server.listen(0, HOST), "listening");
  }
  const { port } = server.address() as AddressInfo;
  writeFileSync(portFile, String(port), { mode: 0o600 });
  return port;
}
