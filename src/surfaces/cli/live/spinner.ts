import { stderr } from "../output.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const FRAME_MS = 100;

/** The frame for this moment. */
export function spinner(): string {
  return stderr.colors.cyan(FRAMES[Math.floor(performance.now() / FRAME_MS) % FRAMES.length]);
}
