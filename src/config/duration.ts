/** Milliseconds in "500ms", "90s", "5m", "1.5h" or "7d". A bare number is seconds. Undefined for anything else. */
export function parseDuration(value: string | number): number | undefined {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?|\.\d+) ?(ms|s|m|h|d)?$/.exec(String(value).trim()) ?? [];
  const milliseconds = Math.round(Number(amount) * (MILLISECONDS[unit] ?? Number.NaN));
  return Number.isSafeInteger(milliseconds) ? milliseconds : undefined;
}

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
