// A turn's timeline, in a drawer over the audit log.

import {
  failure,
  notice,
  quote,
  quoted,
  section,
  timeline,
  whenLoaded,
} from "../../components/basics.js";
import { dataView } from "../../components/data.js";
import { Dialog } from "../../components/dialog.js";
import { reasonName } from "../../components/reasons.js";
import { namesOf, stateName, toneOf } from "../../components/requests.js";
import * as format from "../../lib/format.js";
import { useGet } from "../../lib/live.js";
import { link } from "../../lib/route.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { outcomeName, outcomeTone } from "./outcomes.js";

const t = words({
  title: ["Timeline of a turn", "本轮时间线"],
  events: ["What happened", "经过"],
  ended: ["Ended", "结束状态"],
  running: ["Still running", "进行中"],
  prompt: ["Prompt", "提示词版本"],
  busy: ["Working time", "处理耗时"],
  tokens: ["Tokens", "token 数"],
  cost: ["Cost", "费用"],
  trace: ["Trace id", "追踪 ID"],
  inAndOut: ["{sent} in, {received} out", "输入 {sent}，输出 {received}"],
  noTurn: [
    "This call was made in no conversation, its turn is not yours to see, or the timeline has been pruned or erased.",
    "此调用不属于任何对话，或您无权查看该轮对话，或时间线已被清理。",
  ],
  deleted: ["{name} deleted the conversation, {time}", "{name}已于 {time} 删除该对话"],
  kept: [
    "This turn's question and events are kept, as it made a request or a hand-over.",
    "本轮产生过申请或转人工，因此保留了提问和经过。",
  ],
  notKept: ["This turn's question and events went with it.", "本轮的提问和经过已随之删除。"],

  offered: ["Tools offered", "提供的工具"],
  widened: ["More tools offered", "追加的工具"],
  model: ["The model replied", "模型回复"],
  model_failed: ["The model failed", "模型调用失败"],
  refused: ["Call refused", "调用被拦截"],
  requested: ["Approval requested", "提交审批"],
  receipt: ["Receipt", "回执"],
  passed: ["The answer passed its checks", "回答通过校验"],
  traced: ["Figures traced to a source: {count}", "已溯源的数字：{count} 个"],
  guard: ["Reply withheld", "回复被拦截"],
  left_out: ["Unchecked parts were left out", "已略去未通过校验的内容"],
  fallback: ["Fallback", "兜底"],
  decision_refused: ["Decision refused", "审批决定被拒绝"],
  sent: ["What the model was sent", "发送给模型的内容"],
  tools: ["The tools' descriptions", "工具说明"],
  draft: ["What the model wrote", "模型写出的内容"],
  objections: ["Objections", "校验异议"],
  error: ["Internal error", "内部错误"],
});

const parts = (...items) =>
  items.filter(Boolean).flatMap((item, place) => (place ? [" · ", item] : [item]));
const inbox = (id) => id && html`<a href=${link("inbox", id)}>${id}</a>`;
const code = (text) => html`<code>${text}</code>`;
const tokens = (about) =>
  t("inAndOut", {
    sent: format.number(about.input_tokens),
    received: format.number(about.output_tokens),
  });
const tools = (about) => ({ detail: code(about.tools.join(", ")) });

/** Each event's tone, title and detail. One that isn't listed shows its fields as they are. */
const EVENTS = {
  offered: tools,
  widened: tools,
  left_out: () => ({ tone: "warn" }),
  model: (about) => ({ detail: parts(format.milliseconds(about.ms), tokens(about)) }),
  model_failed: ({ fault, detail }) => ({
    tone: "bad",
    detail: parts(reasonName(fault), quoted(detail)),
  }),
  tool({ tool, status, reason, cost_ms, result_bytes, args_digest }) {
    const ending = [outcomeName(status), reason && reasonName(reason)];
    const about = parts(...ending, format.milliseconds(cost_ms), format.bytes(result_bytes));
    const detail = html`<p>${about}</p>${args_digest !== "{}" && code(args_digest)}`;
    return { tone: outcomeTone(status), title: code(tool), detail };
  },
  refused: ({ tool, reason }) => ({
    tone: "warn",
    detail: parts(code(tool), reason && reasonName(reason)),
  }),
  requested: ({ tool, request }) => ({ tone: "info", detail: parts(code(tool), inbox(request)) }),
  receipt: ({ state, request, people }) => ({
    tone: toneOf(state),
    detail: parts(stateName(state), people && namesOf(people), inbox(request)),
  }),
  guard: ({ verdict, figures, detail }) =>
    verdict === "passed"
      ? { tone: "good", title: t("passed"), detail: figures > 0 && t("traced", { count: figures }) }
      : { tone: "warn", detail: parts(reasonName(verdict), quoted(detail)) },
  error: ({ node, error }) => ({ tone: "bad", detail: code(`${node}: ${error}`) }),
  fallback: ({ stop_reason, ticket }) => ({
    tone: "bad",
    detail: parts(reasonName(stop_reason), inbox(ticket)),
  }),
};

export function Turn({ id, onClose }) {
  const turn = useGet(`/turns/${encodeURIComponent(id)}`, 0, { full: true });
  const missing = turn.error?.status === 404 && failure({ status: 404, message: t("noTurn") });
  return html`<${Dialog} title=${t("title")} kind="drawer" onClose=${onClose}>
    <div class="dialog-body stack">${missing || whenLoaded(turn, turnView)}</div>
  <//>`;
}

function turnView(turn) {
  const fact = (name, value, kind) =>
    html`<div class=${kind}><dt>${t(name)}</dt><dd>${value}</dd></div>`;
  const { user, deleted_at, events } = turn;
  const deleted = deleted_at && t("deleted", { name: user.name, time: format.moment(deleted_at) });
  return html`
    ${deleted && notice("info", deleted, html`<p>${t(events.length ? "kept" : "notKept")}</p>`)}
    ${quote(user, turn.question, turn.started_at)}
    <dl class="card data">
      ${fact("ended", turn.stop_reason ? reasonName(turn.stop_reason) : t("running"))}
      ${fact("agent", turn.agent)}
      ${fact("prompt", turn.prompt_version)}
      ${fact("busy", format.milliseconds(turn.busy_ms))}
      ${fact("tokens", tokens(turn))}
      ${fact("cost", format.precise(turn.cost))}
      ${fact("trace", code(turn.trace_id), "wide")}
    </dl>
    ${events.length > 0 && section(t("events"), timeline(events.map(eventView)))}
  `;
}

/** Only an auditor gets these. */
const textsView = ([name, texts]) =>
  texts.length > 0 &&
  html`<details>
    <summary>${t(name)}</summary>
    ${texts.map((text) => dataView(text))}
  </details>`;

function eventView({ at, event, about }) {
  const shown = EVENTS[event]?.(about) ?? { tone: "warn", detail: dataView(about) };
  const detail = html`${shown.detail}${Object.entries(about.full ?? {}).map(textsView)}`;
  const title = html`<b>${shown.title ?? t(event)}</b>`;
  return { ...shown, title, detail: about.full ? detail : shown.detail, at: format.exactClock(at) };
}
