import { describe } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { contractFunction, contractScript, driverContract } from "../support/contract.js";
import { world } from "../support/world.js";

describe.each([
  ["function", contractFunction],
  ["ACP", scriptedAgent(contractScript)],
])("the %s driver", (_, agent) => {
  driverContract(async (agents) => ({
    ...(await world({ agents: { ...agents, agent } })),
    options: { agent: "agent" },
  }));
});
