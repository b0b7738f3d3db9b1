import type { JSX } from "preact";
import type { Catalog } from "../../src/supervisor/api.js";

export function AgentOptions({ catalog }: { catalog?: Catalog }): JSX.Element {
  return (
    <>
      {catalog?.agents.map(({ name, installed }) => (
        <option key={name} value={name}>
          {installed ? name : `${name} (through npx)`}
        </option>
      ))}
    </>
  );
}
