// The last thing that happened, in a place of its own, so that no button moves when it appears.

import { html, store, useEffect } from "../lib/view.js";
import { toneIcon } from "./icons.js";

const shown = store(null);

export const toast = (text, tone = "good", seconds = 8) => shown.set({ text, tone, seconds });
export const clearToast = () => shown.set(null);

export function Toast() {
  const news = shown.use();
  useEffect(() => {
    const timer = news && setTimeout(clearToast, news.seconds * 1000);
    return () => clearTimeout(timer);
  }, [news]);
  if (!news) return null;
  return html`<div class="toast bar ${news.tone}">${toneIcon(news.tone)}<span>${news.text}</span></div>`;
}
