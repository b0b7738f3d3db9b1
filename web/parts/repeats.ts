/**
 * A double click, or a held Enter, presses a button once. What the first press does may put another button in its
 * place, which the person has not seen. A button that only folds or switches a view may be pressed at any pace.
 */
export function ignoreRepeatedPresses(): void {
  const ignore = (event: Event): void => {
    if (!(event.target as Element).closest("button:not([aria-expanded], [aria-pressed])")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", (event) => event.detail > 1 && ignore(event), true);
  document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
}
