import type { Usage } from "../lifecycle/records.js";

/** "42s", "3m 5s", "2h 10m", "4d 1h". */
export function span(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds, "m", 60, "s");
  const minutes = Math.round(seconds / 60);
  return minutes < 1440 ? pair(minutes, "h", 60, "m") : pair(Math.round(minutes / 60), "d", 24, "h");
}

/** A moment in local time, with its day unless that is today, and how far off it is. */
export function moment(iso: string): string {
  const then = new Date(iso);
  const today = then.toDateString() === new Date().toDateString();
  const day = today ? {} : ({ weekday: "short", month: "short", day: "numeric" } as const);
  const clock = then.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit", timeZoneName: "short" });
  const ahead = then.getTime() - Date.now();
  return `${clock} (${ahead > 0 ? `in ${span(ahead)}` : `${span(-ahead)} ago`})`;
}

export function spent({ inputTokens, outputTokens, costUsd }: Usage = {}): string {
  return [
    inputTokens !== undefined && `${inputTokens} tokens in`,
    outputTokens !== undefined && `${outputTokens} tokens out`,
    costUsd !== undefined && `$${costUsd.toFixed(costUsd < 0.1 ? 4 : 2)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

function pair(amount: number, large: string, ratio: number, small: string): string {
  const rest = amount % ratio;
  return `${Math.floor(amount / ratio)}${large}${rest ? ` ${rest}${small}` : ""}`;
}
