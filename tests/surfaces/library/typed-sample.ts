// This is compiled against the built package, and never run.
import { connect, defineAgent, type Promoted, type Report, type SpawnOptions } from "broodkit";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<Value>(value: Value): { is<Expected>(same: Same<Value, Expected>): void };

await using brood = await connect();
const job = brood.job("nightly");
const schema = z.object({ risk: z.string().transform(Number), tags: z.array(z.string()).default([]) });
type Output = { risk: number; tags: string[] };

const report = await job.run({ key: "T-12", prompt: "Rate it", schema });
if (report.state === "completed") typeOf(report.output).is<Output>(true);
else typeOf(report.output).is<unknown>(true);
if (report.state === "failed") typeOf(report.error.message).is<string>(true);
report satisfies Report;

typeOf(await brood.run({ prompt: "Go" })).is<Report>(true);
typeOf(await brood.run({ prompt: "Go", schema: { type: "object" } })).is<Report>(true);
const options: SpawnOptions = { prompt: "Go", env: process.env, signal: AbortSignal.timeout(1) };
typeOf(await (await brood.spawn(options)).wait()).is<Report | Promoted>(true);

for (const row of await job.map(new Set([{ id: "a" }]), { prompt: ({ id }) => id, key: ({ id }) => id, schema })) {
  if (row.state === "completed") typeOf(row.output).is<Output>(true);
}
// @ts-expect-error A key is text.
await job.map([1], { prompt: String, key: (item) => item });

defineAgent(async (turn) => {
  const result = await (await turn.spawn({ prompt: "Rate it", schema })).wait();
  if (result.state === "completed") typeOf(result.output).is<Output>(true);
  return "Done";
});
