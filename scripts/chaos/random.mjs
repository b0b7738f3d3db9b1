import { createHash } from "node:crypto";

/** The same seed gives the same draws. */
export class Random {
  #draws = 0;

  constructor(seed) {
    this.seed = seed;
  }

  /** Both ends are included. */
  between(least, most) {
    const draw = createHash("sha256")
      .update(`${this.seed}#${this.#draws++}`)
      .digest()
      .readUInt32BE();
    return least + (draw % (most - least + 1));
  }

  oneIn(count) {
    return this.between(1, count) === 1;
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  /** Draws of its own, so that how many it makes changes nothing here. */
  branch(name) {
    return new Random(`${this.seed}/${name}`);
  }
}
