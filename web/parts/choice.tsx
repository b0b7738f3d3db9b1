import type { JSX } from "preact";

interface Props {
  label: string;
  value: string;
  /** What each value is shown as. */
  options: Record<string, string>;
  onChoose(value: string): void;
}

export function Choice({ label, value, options, onChoose }: Props): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
      {Object.entries(options).map(([each, shown]) => (
        <option key={each} value={each}>
          {shown}
        </option>
      ))}
    </select>
  );
}
