/** A list for a message, however long it is: "a, b, c and 4 more". */
export function someOf(items: string[], most: number): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}
