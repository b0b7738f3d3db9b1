import type { TargetedKeyboardEvent } from "preact";

/** In a prompt, Enter is a new line. With Ctrl or Command it sends. */
export function submitOnControlEnter(event: TargetedKeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
}
