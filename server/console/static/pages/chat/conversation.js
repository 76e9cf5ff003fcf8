// One conversation: what was said, the turn under way, and the box to write in.

import { failure, loading, notice } from "../../components/basics.js";
import { useGet } from "../../lib/live.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { Composer } from "./composer.js";
import { entriesView, pendingCard, reply, said } from "./entries.js";
import { Source } from "./figure.js";
import { markdown } from "./markdown.js";
import { opening } from "./opening.js";
import { boxOf, useTurn } from "./turn.js";

const t = words({
  log: ["Messages", "消息"],
  working: ["Working…", "处理中…"],
  stopping: ["Stopping…", "正在停止…"],
  slow: [
    "This is slower than usual. You can wait, or stop it.",
    "比平时慢。您可以继续等待，也可以停止。",
  ],
  offline: ["The connection was lost. Trying again…", "连接已断开，正在重试…"],
});

const NEAR_END = 80; // pixels
const SLOW_MS = 20_000;

/** One that `isNew` has its `id` already, and calls `onStart()` with its first message. */
export function Conversation({ id, isNew, person, onStart }) {
  const { chat, turn, sent, send, stop } = useTurn(id, isNew);
  const offered = useGet("/agents");
  const [chosen, choose] = useState(null);
  const isMissing = chat.error?.status === 404;
  const shown = isMissing ? undefined : chat.data;
  // A conversation stays with the agent that it began with.
  const agents = shown ? [shown.agent] : (offered.data?.items.map(({ name }) => name) ?? []);
  const agent = shown?.agent ?? chosen ?? agents[0];
  const box = boxOf(isNew ? "" : id);
  const isArriving = sent && !sent.isBack && !shown?.entries.some((entry) => entry.id === sent.id);
  const isBusy = turn.isSending || shown?.busy;

  const talk = useRef(null);
  const isAtEnd = useRef(true);
  function onScroll({ target: { scrollHeight, scrollTop, clientHeight } }) {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END;
  }
  useLayoutEffect(() => {
    if (isAtEnd.current) talk.current.scrollTop = talk.current.scrollHeight;
  }, [shown?.entries.length, shown?.requests.length, isBusy, turn.answer, turn.warning]);

  function ask(text) {
    isAtEnd.current = true;
    if (isNew) onStart();
    send(text, agent);
  }

  function start() {
    if (isNew)
      return offered.error ? failure(offered.error, offered.refresh) : opening(person, agent, ask);
    // A chat whose first message never arrived is missing too, and that message is in the box.
    if (shown || sent || (isMissing && box.get())) return null;
    return chat.error ? failure(chat.error, chat.refresh) : loading();
  }

  function status() {
    if (chat.error && !isMissing && !turn.isSending && (shown || sent))
      return chat.error.status ? notice("bad", chat.error.message) : notice("warn", t("offline"));
    const text = turn.isStopping ? t("stopping") : turn.progress || t("working");
    if (isBusy) return html`<${Working} text=${text} answer=${turn.answer} />`;
    const [tone, heading, more] = turn.warning || [];
    return tone && notice(tone, heading, more && html`<p>${more}</p>`);
  }

  // Not with each piece of an answer, as that would parse every earlier one again.
  const entries = useMemo(() => shown && entriesView(shown), [shown]);
  return html`
    <div class="talk column scrolls inset" ref=${talk} tabindex="0" role="group" aria-label=${t("log")}
      onScroll=${onScroll}>
      <div class="opening stack">${start()}</div>
      <div class="stack gap-16" role="log">${entries}</div>
      <div class="stack gap-16">${shown?.requests.map(pendingCard)}</div>
      <div class="stack gap-16">
        ${isArriving && said(sent.text)}${turn.answer && reply(markdown(turn.answer))}
      </div>
      <div class="stack gap-16" role="status">${status()}</div>
    </div>
    <${Composer} draft=${box} agents=${agents} agent=${agent} onAgent=${!shown && choose}
      send=${ask} stop=${(turn.isSending || shown?.can_stop) && stop} />
    <${Source} />
  `;
}

/** What the turn is doing. If nothing new has come for a while, it says so. */
function Working({ text, answer }) {
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    setSlow(false);
    const timer = setTimeout(setSlow, SLOW_MS, true);
    return () => clearTimeout(timer);
  }, [answer]);
  return html`<p class="working bar muted">${text}</p>
    ${isSlow && html`<p class="aside muted">${t("slow")}</p>`}`;
}
