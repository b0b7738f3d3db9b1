const KEY = "token";

/** The newest that another tab was opened with. */
let offered: string | undefined;

/** Moves a token out of the address into this tab's storage, and offers it to the tabs whose daemon has gone. */
export function watchForTokens(): void {
  const tabs = new BroadcastChannel(KEY);
  tabs.onmessage = ({ data }) => {
    offered = String(data);
  };
  const take = (): void => {
    const given = new URLSearchParams(location.hash.slice(1)).get(KEY);
    if (!given) return;
    sessionStorage.setItem(KEY, given);
    history.replaceState(null, "", "/");
    tabs.postMessage(given);
  };
  addEventListener("hashchange", take);
  take();
}

export function token(): string {
  return sessionStorage.getItem(KEY) ?? "";
}

/** For when this tab's own is refused. Until then it goes on acting as the caller that it was opened for. */
export function adoptOfferedToken(): void {
  if (offered) sessionStorage.setItem(KEY, offered);
  offered = undefined;
}
