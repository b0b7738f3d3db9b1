// Stands for Intl.Segmenter in the command's bundle. fast-wrap-ansi makes one as it loads, which is a fifth of the
// command's start-up, and most commands wrap nothing.
class LazySegmenter {
  #options;
  #segmenter;

  constructor(...options) {
    this.#options = options;
  }

  segment(text) {
    const { Segmenter } = Intl;
    this.#segmenter ??= new Segmenter(...this.#options);
    return this.#segmenter.segment(text);
  }
}

export { LazySegmenter as "Intl.Segmenter" };
