// How figures are written in the table.

export const ms = (value) => (value < 1000 ? `${round(value)} ms` : `${round(value / 1000)} s`);
export const mb = (value) => `${round(value)} MB`;
export const times = (value) => `${round(value)}x`;

export function round(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

export function atMost(value, limit, show) {
  return { result: show(value), target: `at most ${show(limit)}`, met: value <= limit };
}

export function atLeast(value, limit, show) {
  return { result: show(value), target: `at least ${show(limit)}`, met: value >= limit };
}

/** A row of the two builds side by side. */
export function besideRelease({ ours, release }) {
  const target = atMost(ours / release, 1.35, (ratio) => `${times(ratio)} the release's`);
  return { ours: ms(ours), release: ms(release), ...target };
}
