// How figures are written in the table.

export const ms = (value) => (value < 1000 ? `${round(value)} ms` : `${round(value / 1000)} s`);
export const mb = (value) => `${round(value)} MB`;
export const times = (value) => `${round(value)}x`;
export const timesLess = (value) => `${times(value)} less`;

export function round(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

export function atMost(value, limit, show) {
  return { result: show(value), target: `at most ${show(limit)}`, met: value <= limit };
}

export function atLeast(value, limit, show) {
  return { result: show(value), target: `at least ${show(limit)}`, met: value >= limit };
}
