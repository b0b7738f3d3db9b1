// What a command costs, with the daemon up.
import { ms, timesLess } from "../figures.mjs";
import { medians } from "../measure.mjs";

const cpu = (run) => async () => (await run()).cpu;
const wall = (run) => async () => (await run()).wall;

export async function ps(lab) {
  await lab.daemon();
  const { ours, node } = await medians(21, { ours: cpu(() => lab.brood("ps")), node: cpu(() => lab.node("-e", "0")) });
  const { acpx } = await medians(3, { acpx: cpu(() => lab.acpx("sessions", "list", "--local")) });
  const beside = `\`node -e 0\` ${ms(node)}, acpx ${ms(acpx)}`;
  return [{ work: "`brood ps`, CPU", ours: ms(ours), beside, result: `${timesLess(acpx / ours)} than acpx` }];
}

export async function run(lab) {
  await lab.daemon();
  const { ours, bare } = await medians(21, {
    ours: wall(() => lab.brood("run", "hello")),
    bare: wall(() => lab.bare("hello")),
  });
  const { acpx } = await medians(3, { acpx: wall(() => lab.acpx("exec", "hello")) });
  const [work, beside] = ["one-shot `brood run`, wall time", `bare ${ms(bare)}, acpx ${ms(acpx)}`];
  return [{ work, ours: ms(ours), beside, result: `${timesLess(acpx / ours)} than acpx` }];
}
