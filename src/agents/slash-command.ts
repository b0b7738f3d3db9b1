/** Whether a prompt is one of an agent's own commands, such as "/review". Nothing may come before one. */
export function isSlashCommand(prompt: string): boolean {
  return /^\/[\w-]+(\s|$)/.test(prompt);
}
