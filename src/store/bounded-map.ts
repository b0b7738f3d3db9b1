const MOST_KEPT = 500;

/** A map that forgets its oldest key when it is full. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  override set(key: Key, value: Value): this {
    super.set(key, value);
    if (this.size > MOST_KEPT) this.delete(this.keys().next().value as Key);
    return this;
  }
}
