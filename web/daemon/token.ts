const KEY = "token";
const WANTED = "?";
const PATIENCE_MS = 300;

/** The newest that another tab was opened with. */
let offered: string | undefined;

/**
 * Moves a token out of the address into this tab's storage, and offers it to the tabs whose daemon has gone. A tab that
 * was opened from a link has none, so it asks the others. Resolves once it has one, or has waited for that in vain.
 */
export async function watchForTokens(): Promise<void> {
  const tabs = new BroadcastChannel(KEY);
  tabs.onmessage = ({ data }) => {
    if (data !== WANTED) offered = String(data);
    else if (token()) tabs.postMessage(token());
  };
  const take = (): void => {
    const place = new URLSearchParams(location.hash.slice(1));
    const given = place.get(KEY);
    if (!given) return;
    sessionStorage.setItem(KEY, given);
    place.delete(KEY);
    history.replaceState(null, "", place.size > 0 ? `/#${place}` : "/");
    tabs.postMessage(given);
  };
  addEventListener("hashchange", take);
  take();
  if (token()) return;
  tabs.postMessage(WANTED);
  await new Promise((resolve) => {
    tabs.addEventListener("message", resolve, { once: true });
    setTimeout(resolve, PATIENCE_MS);
  });
  adoptOfferedToken();
}

export function token(): string {
  return sessionStorage.getItem(KEY) ?? "";
}

/** For when this tab's own is refused. Until then it goes on acting as the caller that it was opened for. */
export function adoptOfferedToken(): void {
  if (offered) sessionStorage.setItem(KEY, offered);
  offered = undefined;
}
