// One hand-over: a question that an agent left to a person.

import {
  badge,
  button,
  failure,
  field,
  loading,
  notice,
  quote,
  section,
  toast,
} from "../../components/basics.js";
import { confirmWith } from "../../components/dialog.js";
import { itemView } from "../../components/queue.js";
import { reasonName } from "../../components/reasons.js";
import { get, post } from "../../lib/api.js";
import { fill, h, redraw } from "../../lib/dom.js";
import { live } from "../../lib/live.js";
import { link } from "../../lib/route.js";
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
  closedBy: ["Closed by {name}", "已由 {name} 处理完毕"],
});

export function openHandover({ root, id, signal, done }) {
  const path = `/handovers/${encodeURIComponent(id)}`;
  let isShown = false;

  async function close() {
    const note = h("textarea", { rows: 3, maxlength: 2000 });
    const closed = await confirmWith({
      title: t("closing"),
      body: field(t("note"), note, t("noteHint")),
      label: t("close"),
      submit: () => post(`${path}/close`, { note: note.value }),
    });
    if (!closed) return refresh();
    toast(t("closedBy", closed.closed_by));
    done();
  }

  function show(ticket) {
    const closing =
      ticket.can_close && button(t("close"), close, { kind: "primary", glyph: "check" });
    isShown = true;
    redraw(root, ticket, () => itemView(body(ticket), [closing]));
  }

  fill(root, loading());
  const refresh = live({
    load: () => get(path),
    show,
    fail: (error) => isShown || redraw(root, error.message, () => failure(error, refresh)),
    signal,
  });
}

function body({
  number,
  state,
  requester,
  owner,
  question,
  summary,
  reason,
  closed_by,
  note,
  ...ticket
}) {
  return [
    h(
      "header",
      h("div.row", badge(t(state), state === "open" ? "info" : "good"), h("code.muted", number)),
      h("h2", t("title", requester)),
      h("p.muted", owner ? t("owner", owner) : t("anyone")),
    ),
    closed_by && notice("good", t("closedBy", closed_by), note && h("p.verbatim", note)),
    question && quote(requester, question, ticket.created_at),
    summary && summary !== question && section(t("summary"), h("p.card.verbatim", summary)),
    section(
      t("why"),
      h("p", reasonName(reason)),
      h("div", h("a", { href: link("audit", ticket.trace_id) }, t("turn"))),
    ),
  ];
}
