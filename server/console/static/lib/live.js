// Live updates, by asking again: that works through any proxy and with any number of servers.

import { get } from "./api.js";
import { useEvent, useLayoutEffect, useState } from "./view.js";

const changes = new EventTarget();

/** Call this after a change: all that is on the page is loaded again. */
export const refreshAll = () => changes.dispatchEvent(new Event("change"));

/**
 * The `data` that `load` gave last, or its `error`. Data belongs to its `key`, so one item's is
 * never shown as another's. It is loaded again every few `seconds` (0 for never), when the tab
 * comes back into view, and on `refresh()`. `refresh(data)` shows that data meanwhile.
 */
export function useLive(load, key = "", { seconds = 3, paused = false } = {}) {
  const [last, setLast] = useState({});
  const [round, setRound] = useState(0);
  const { data, error } = last.key === key ? last : {};

  function refresh(meanwhile) {
    if (meanwhile) setLast({ key, data: meanwhile });
    setRound((count) => count + 1);
  }
  const refreshIfSeen = () => document.hidden || refresh();
  useEvent(document, "visibilitychange", refreshIfSeen);
  useEvent(changes, "change", () => refresh());

  useLayoutEffect(() => {
    if (paused) return;
    let timer, isOvertaken;
    function show(news) {
      if (isOvertaken) return;
      setLast((old) => ({ key, data: old.key === key ? old.data : undefined, ...news }));
      if (seconds) timer = setTimeout(refreshIfSeen, seconds * 1000);
    }
    load().then(
      (data) => show({ data }),
      (error) => show({ error }),
    );
    return () => ((isOvertaken = true), clearTimeout(timer));
  }, [key, round, paused]);

  return { data, error, refresh };
}

/** `useLive` for a route of the API. By default it is asked once, and again after a change. */
export const useGet = (path, seconds = 0, query = {}) =>
  useLive(() => get(path, query), JSON.stringify([path, query]), { seconds });
