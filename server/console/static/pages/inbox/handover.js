// One hand-over: a question that an agent left to a person.

import * as ui from "../../components/basics.js";
import { confirmWith } from "../../components/dialog.js";
import { itemView } from "../../components/queue.js";
import { reasonName } from "../../components/reasons.js";
import { toast } from "../../components/toast.js";
import { get, post, shownPerson } from "../../lib/api.js";
import { draft } from "../../lib/drafts.js";
import { refreshAll, useGet } from "../../lib/live.js";
import { link } from "../../lib/route.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";

const t = words({
  title: ["{name} needs a person", "{name} 的问题需要人工处理"],
  open: ["Open", "待处理"],
  closed: ["Closed", "已关闭"],
  owner: ["For {name}", "负责人：{name}"],
  anyone: ["For any approver", "任一审批人均可处理"],
  summary: ["The model's note, which nothing has checked", "模型留下的说明（未经校验）"],
  why: ["Why the agent stopped", "智能体停止的原因"],
  turn: ["Open the turn's timeline", "查看本轮时间线"],
  close: ["Close hand-over", "处理完毕"],
  closing: ["Close this hand-over?", "确认已处理完毕？"],
  note: ["What was done (optional)", "处理说明（选填）"],
  noteHint: ["The requester will see it.", "提问人会看到此说明。"],
  conversation: ["The conversation up to here", "转人工之前的对话"],
  gone: ["The conversation has been deleted.", "对话已被删除。"],
  take: ["Take it", "认领"],
  release: ["Give it back", "取消认领"],
  takenBy: ["Taken by {name}", "{name}处理中"],
  closedBy: ["Closed by {name}", "已由 {name} 处理完毕"],
});

export function handoverBadge({ state, taken_by: holder }) {
  if (holder) return ui.badge(t("takenBy", holder), "warn");
  return ui.badge(t(state), state === "open" ? "info" : "good");
}

export function Handover({ id, done }) {
  const path = `/handovers/${encodeURIComponent(id)}`;
  const live = useGet(path, 3);
  const talk = useGet(`${path}/conversation`);

  /** The ticket afterwards. If someone else was first, it says who and gives nothing. */
  async function send(verb, body) {
    try {
      return await post(`${path}/${verb}`, body);
    } catch (error) {
      const now = error.status === 409 && (await get(path));
      if (!now.closed_by && !now.taken_by) throw error;
      // Their own closing, whose answer never reached the page.
      if (now.closed_by?.user_id === shownPerson().user_id) return now;
      toast(now.closed_by ? t("closedBy", now.closed_by) : t("takenBy", now.taken_by), "warn");
    }
  }

  async function close() {
    const closed = await confirmWith({
      title: t("closing"),
      note: { label: t("note"), hint: t("noteHint"), draft: draft(`close ${id}`) },
      label: t("close"),
      submit: ({ note }) => send("close", { note }),
    });
    if (!closed) return refreshAll();
    toast(t("closedBy", closed.closed_by));
    done();
  }

  function actions({ can_close, can_release }) {
    const verb = can_release ? "release" : "take";
    const hold = () => send(verb, {}).then(refreshAll, (error) => toast(error.message, "bad"));
    const closing = ui.button(t("close"), close, {
      kind: "primary",
      glyph: "check",
      disabled: !can_close,
    });
    return can_close || can_release ? [closing, ui.button(t(verb), hold)] : [];
  }

  return ui.whenLoaded(live, (ticket) => itemView(id, body(ticket, talk), actions(ticket)));
}

function body(ticket, talk) {
  const { number, requester, owner, question, summary, reason, closed_by, note } = ticket;
  const line = ({ kind, text }) =>
    html`<div><b>${kind === "question" ? requester.name : t("agent")}</b>${ui.verbatim(text)}</div>`;
  const lines = (said) => (said.length ? said.map(line) : html`<p class="muted">${t("gone")}</p>`);
  return html`
    <header>
      <div class="row">${handoverBadge(ticket)}<code class="muted">${number}</code></div>
      <h2>${t("title", requester)}</h2>
      <p class="muted">${owner ? t("owner", owner) : t("anyone")}</p>
    </header>
    ${closed_by && ui.notice("good", t("closedBy", closed_by), ui.verbatim(note))}
    ${question && ui.quote(requester, question, ticket.created_at)}
    ${
      summary &&
      summary !== question &&
      ui.section(t("summary"), html`<p class="card verbatim">${summary}</p>`)
    }
    ${ui.section(t("conversation"), html`<div class="card handed-over stack gap-12">${ui.whenLoaded(talk, lines)}</div>`)}
    ${ui.section(
      t("why"),
      html`<p>${reasonName(reason)}</p>
        <div><a href=${link("audit", ticket.trace_id)}>${t("turn")}</a></div>`,
    )}
  `;
}
