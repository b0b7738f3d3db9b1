/** The events up to the first that has these fields, or without any until they end. */
export async function eventsUntil(events, fields?: object) {
  const seen = [];
  for await (const event of events) {
    seen.push(event);
    if (fields && Object.entries(fields).every(([name, value]) => event[name] === value)) break;
  }
  return seen;
}
