import type { Provider } from "../provider.js";

/** What makes one real agent use the stand-in provider and nothing else on the network. */
export interface Offline {
  agent: string;
  env: Record<string, string>;
  /** By path under the scratch HOME. */
  files?: Record<string, string>;
  /** The files that it has written once its user has said that they trust this one folder. */
  trusting?(project: string): Record<string, string>;
}

export type OfflineFactory = (provider: Provider) => Offline | Promise<Offline>;
