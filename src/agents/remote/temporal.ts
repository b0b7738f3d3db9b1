import { Client, Connection, type ConnectionOptions } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import { BroodError, definedOnly, type Environment, messageOf } from "../../lifecycle/index.js";

interface TemporalSettings {
  namespace: string;
  connection: Pick<ConnectionOptions, "tls"> & { address: string; apiKey?: string; metadata?: Record<string, string> };
}

const CHANNEL: ConnectionOptions = {
  // The SDK's own retries throw from a timer, where nothing can catch that, if the connection has closed meanwhile.
  interceptors: [],
  channelArgs: { "grpc.max_reconnect_backoff_ms": 2000 },
};

const open = new Map<string, { client: Client; users: number }>();

/** By Temporal's standard variables and its `temporal.toml`. */
export function temporalSettings(env: Environment): TemporalSettings {
  try {
    const overrideEnvVars = definedOnly(env) as Record<string, string>;
    const { namespace, connectionOptions } = loadClientConnectConfig({ overrideEnvVars });
    const connection = { ...connectionOptions, address: connectionOptions.address || "localhost:7233" };
    return { namespace: namespace || "default", connection } as TemporalSettings;
  } catch (error) {
    throw new BroodError("usage", `Cannot read Temporal's settings: ${messageOf(error)}`);
  }
}

/** One connection serves all who have the same settings, and closes with the last. */
export function leaseClient(settings: TemporalSettings): { client: Client; release(): Promise<void> } {
  const key = JSON.stringify(settings);
  const { namespace } = settings;
  const entry = open.get(key) ?? {
    client: new Client({ namespace, connection: Connection.lazy({ ...settings.connection, ...CHANNEL }) }),
    users: 0,
  };
  open.set(key, entry);
  entry.users++;
  return {
    client: entry.client,
    async release() {
      if (--entry.users > 0) return;
      open.delete(key);
      await entry.client.connection.close();
    },
  };
}
