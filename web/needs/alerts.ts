import { useEffect, useRef } from "preact/hooks";
import { printable, spelledOut } from "../../src/failures/printable.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { nameOf } from "../parts/labels.js";
import { goTo } from "../selection.js";
import { countOf, type Needs } from "./needs.js";

const MOST_LINES = 3;

/** Counts the needs in the tab's title. Of those that arise while the person is elsewhere, the browser tells them. */
export function useAlerts(needs: Needs | undefined, isWhole: boolean): void {
  const known = useRef<Map<string, string>>(undefined);
  useEffect(() => {
    if (!needs) return;
    document.title = countOf(needs) > 0 ? `(${countOf(needs)}) brood` : "brood";
    if (!isWhole) return;
    const lines = linesOf(needs);
    const news = [...lines].flatMap(([key, line]) => (known.current?.has(key) === false ? line : []));
    known.current = lines;
    if (news.length > 0 && !document.hasFocus() && window.Notification?.permission === "granted")
      notify(news, lines.size);
  }, [needs, isWhole]);
}

/** One tag, so that forty results make one notification, however many tabs there are. */
function notify(news: string[], count: number): void {
  const title = count === 1 ? "1 thing needs you" : `${count} things need you`;
  const notification = new Notification(title, {
    body: news.slice(0, MOST_LINES).join("\n"),
    tag: "needs",
    icon: "/icon.svg",
  });
  notification.onclick = () => {
    window.focus();
    goTo({ page: "needs" });
    notification.close();
  };
}

function linesOf({ requests, stranded, failed, ready }: Needs): Map<string, string> {
  const lines = (standings: Standing[], news: string): [string, string][] =>
    standings.map(({ child }) => [`${child.id} ${child.run} ${news}`, `${nameOf(child)} ${news}`]);
  return new Map([
    ...requests.map(({ id, asks }): [string, string] => [id, spelledOut(printable(asks)).slice(0, 120)]),
    ...lines(stranded, "waits for a caller"),
    ...lines(failed, "failed"),
    ...lines(ready, "is ready to merge"),
  ]);
}
