import type { JSX } from "preact";
import type { Catalog } from "../../src/supervisor/api.js";

export function AgentOptions({ catalog, except }: { catalog?: Catalog; except?: string }): JSX.Element {
  const agents = catalog?.agents.filter(({ name }) => name !== except);
  return (
    <>
      {agents?.map(({ name, installed }) => (
        <option key={name} value={name}>
          {installed ? name : `${name} (through npx)`}
        </option>
      ))}
    </>
  );
}
