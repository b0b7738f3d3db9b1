/** So many pieces of work may begin in one turn of the event loop. */
const MOST_AT_ONCE = 32;

/** Spreads a flood of small pieces of work over several turns of the event loop, in order, so that others are served between. */
export class Pacer {
  #begun = 0;
  readonly #waiting: (() => void)[] = [];

  /** Gives nothing if the work may begin at once. */
  turn(): Promise<void> | undefined {
    if (this.#begun === MOST_AT_ONCE) return new Promise((resolve) => this.#waiting.push(resolve));
    if (this.#begun++ === 0) setImmediate(() => this.#nextTurn());
    return undefined;
  }

  #nextTurn(): void {
    const next = this.#waiting.splice(0, MOST_AT_ONCE);
    this.#begun = next.length;
    if (next.length > 0) setImmediate(() => this.#nextTurn());
    for (const begin of next) begin();
  }
}

/** As `flatMap`, for a list that may be long. What it reads may change between two items. */
export async function paced<Item, Value>(items: Item[], each: (item: Item) => Value | Value[]): Promise<Value[]> {
  const [pacer, values]: [Pacer, (Value | Value[])[]] = [new Pacer(), []];
  for (const item of items) {
    const turn = pacer.turn();
    if (turn) await turn;
    values.push(each(item));
  }
  return values.flat() as Value[];
}
