// One conversation: what was said, the turn under way, and the box to write in.

import { failure, loading, notice } from "../../components/basics.js";
import { get, postForLines } from "../../lib/api.js";
import { fill, h, redraw } from "../../lib/dom.js";
import { live } from "../../lib/live.js";
import { language } from "../../lib/preferences.js";
import { words } from "../../lib/words.js";
import { composer } from "./composer.js";
import { entryView, growingAnswer, pendingCard, said } from "./entries.js";
import { opening } from "./opening.js";

const t = words({
  log: ["Messages", "消息"],
  working: ["Working…", "处理中…"],
  failed: ["That didn't go through", "发送失败"],
  cut: ["The connection closed before the answer came.", "连接在收到回答前中断。"],
});

const NEAR_END = 80; // pixels

/** With no `id` it is new, and `onStart(id)` tells when it has got one. */
export function conversation({ id, person, signal, onStart, onChange }) {
  const [start, log, cards, underWay] = [
    h("div.opening"),
    h("div", { role: "log" }),
    h("div"),
    h("div", { role: "status" }),
  ];
  const talk = h(
    "div.talk",
    { tabindex: 0, role: "group", "aria-label": t("log") },
    start,
    log,
    cards,
    underWay,
  );
  const box = composer({
    send,
    onAgent: (agent) => id || fill(start, opening(person, agent, send)),
  });
  const path = () => `/chats/${encodeURIComponent(id)}`;
  const toEnd = () => (talk.scrollTop = talk.scrollHeight);
  let refresh, shown, isSending, isBusy;

  function watch() {
    refresh = live({
      load: () => get(path(), { language: language() }),
      show: (chat) => isSending || show(chat),
      fail: (error) => shown || isSending || fill(start, failure(error, refresh)),
      signal,
      seconds: 2,
    });
  }

  function show(chat) {
    const wasAtEnd = !shown || talk.scrollHeight - talk.scrollTop - talk.clientHeight < NEAR_END;
    const isNews = chat.entries.length !== shown?.entries.length || chat.busy !== isBusy;
    [shown, isBusy] = [chat, chat.busy];
    box.keepAgent(chat.agent);
    fill(start);
    drawLog(log, chat);
    const waiting = chat.requests.map((request) =>
      pendingCard(request, () => (refresh(), onChange())),
    );
    const cardsChanged = redraw(
      cards,
      waiting.map((card) => card.outerHTML),
      () => waiting,
    );
    if (isNews) fill(underWay, isBusy && h("p.working", t("working")));
    if (wasAtEnd && (isNews || cardsChanged)) toEnd();
  }

  async function send(text) {
    const progress = h("p.working", t("working"));
    const answer = growingAnswer();
    id ||= newId();
    isSending = true;
    box.hold();
    fill(start);
    fill(underWay, said(text), answer.element, progress);
    toEnd();

    function onProgress(event) {
      if (signal.aborted) return;
      if (!refresh) {
        onStart(id); // the server knows it now
        watch();
      }
      if (event.type === "text") {
        answer.add(event.text);
        toEnd();
      } else if (event.text) fill(progress, event.text);
    }
    const message = { text, agent: box.agent(), stream: true };
    const error = await runTurn(path(), message, onProgress).catch((error) => error);
    isSending = false;
    if (error) fill(underWay, notice("bad", t("failed"), h("p", error.message)));
    await refresh?.();
    box.release(error && text);
    toEnd();
    onChange();
  }

  if (id) {
    fill(start, loading());
    watch();
  }
  return [talk, box.element];
}

async function runTurn(path, message, onProgress) {
  for await (const event of postForLines(`${path}/messages`, message)) {
    if (event.type === "error") throw new Error(event.text);
    onProgress(event);
    if (event.type === "done") return;
  }
  throw new Error(t("cut"));
}

/** Entries that are there already stay untouched, so a screen reader hears only the new ones. */
function drawLog(log, { entries, results }) {
  const kept = [...log.children].findIndex(
    (element, place) => element.dataset.id !== entries[place]?.id,
  );
  if (kept >= 0) [...log.children].slice(kept).forEach((element) => element.remove());
  for (const entry of entries.slice(log.children.length)) {
    log.append(entryView(entry, results));
    log.lastChild.dataset.id = entry.id;
  }
}

/** `crypto.randomUUID` is missing on plain HTTP, which is how a pilot is often reached. */
function newId() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}
