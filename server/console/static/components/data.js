// Arguments, facts and tool results, whatever their shape.

import { language } from "../lib/preferences.js";
import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { icon } from "./icons.js";

export const fieldName = words({
  amount: ["Amount", "金额"],
  candidates: ["Candidates", "候选人"],
  category: ["Category", "类别"],
  claim_no: ["Claim number", "报销单号"],
  count: ["Count", "数量"],
  created_at: ["Created", "创建时间"],
  currency: ["Currency", "币种"],
  date: ["Date", "日期"],
  department: ["Department", "部门"],
  end_date: ["End date", "结束日期"],
  exceeded: ["Exceeded", "已超额"],
  groups: ["Groups", "分组"],
  kind: ["Kind", "类型"],
  limit: ["Limit", "额度"],
  month: ["Month", "月份"],
  name: ["Name", "名称"],
  order_no: ["Order number", "订单号"],
  orders: ["Orders", "订单"],
  owner: ["Owner", "所有人"],
  passages: ["Passages", "相关段落"],
  price: ["Price", "价格"],
  priority: ["Priority", "优先级"],
  quantity: ["Quantity", "数量"],
  records: ["Records", "记录"],
  refund: ["Refund", "退款"],
  remaining: ["Remaining", "剩余"],
  rows: ["Rows", "行数"],
  share: ["Share", "占比"],
  source: ["Source", "来源"],
  start_date: ["Start date", "开始日期"],
  status: ["Status", "状态"],
  table: ["Table", "表"],
  text: ["Text", "内容"],
  total: ["Total", "合计"],
  total_count: ["Total count", "总数"],
  totals: ["Totals", "合计"],
  used: ["Used", "已用"],
  used_share: ["Share used", "已用比例"],
  user_id: ["User", "用户"],
  work_order_no: ["Work order number", "工单号"],
  year: ["Year", "年份"],
});

/** Everyday values of a field `status`. A Chinese page names them, with the stored one as a tip. */
const STATUSES = new Map([
  ["APPROVED", "已批准"],
  ["CANCELLED", "已取消"],
  ["DELIVERED", "已送达"],
  ["PAID", "已付款"],
  ["PENDING", "待处理"],
  ["REJECTED", "已驳回"],
  ["SHIPPED", "已发货"],
]);

const t = words({
  before: ["Before: ", "变更前："],
  after: ["After: ", "变更后："],
  args: ["Show the arguments in full", "显示完整参数"],
});

export const isLong = (data) => JSON.stringify(data).length > 600;
const DIFF_LINES = { "-": "del", "+": "ins", "@": "small", " ": "span" };

export const isScalar = (value) => value === null || typeof value !== "object";

const NAMES_A_PERSON = /^(owner|requester|user|assignee)(_id)?$|_by$/;

/** The data with this person's name for their id, in fields that name people and in no other. */
export function withName(data, who) {
  if (!who) return data;
  const isTheirs = (field, value) => value === who.user_id && NAMES_A_PERSON.test(field);
  const named = (field, value) => (isTheirs(field, value) ? who.name : value);
  return JSON.parse(JSON.stringify(data ?? null), named);
}

/** `isMarked(path)` picks the values to highlight, by the keys that lead to each. */
export function dataView(value, path = [], isMarked = () => false) {
  if (value == null || value === "" || (!isScalar(value) && !Object.keys(value).length))
    return html`<span class="muted">–</span>`;
  if (isScalar(value)) {
    const named = language() === "zh" && path.at(-1) === "status" && STATUSES.get(value);
    return html`<${isMarked(path) ? "mark" : "span"} title=${named && value}>${named || String(value)}<//>`;
  }
  const inner = (key) => dataView(value[key], [...path, key], isMarked);
  if (Array.isArray(value))
    return html`<ul class=${value.every(isScalar) ? "values row gap-4" : "records"}>
      ${value.map((_, place) => html`<li>${inner(place)}</li>`)}
    </ul>`;
  const entry = (name) =>
    html`<div class=${!isScalar(value[name]) && "wide"}>
      <dt>${fieldName(name)}</dt><dd>${inner(name)}</dd>
    </div>`;
  return html`<dl class="data">${Object.keys(value).map(entry)}</dl>`;
}

/** A value before and after a change. A new value has no `before`. */
export function sidesView(before, after) {
  const side = (tag, name, view) => html`<${tag}><span class="unseen">${t(name)}</span>${view}<//>`;
  return html`<div class="sides row">
    ${before && [side("del", "before", before), icon("arrow")]}${side("ins", "after", after)}
  </div>`;
}

/** Each field, before and after. A long text is shown as its diff. */
export function changesView(changes) {
  const line = (text) => html`<${DIFF_LINES[text[0]]}>${`${text[0]} ${text.slice(1)}`}<//>`;
  function row([name, { before, after, diff }]) {
    const shown = diff
      ? html`<pre class="diff code">${diff.map(line)}</pre>`
      : sidesView(dataView(before, [name]), dataView(after, [name]));
    return html`<div><dt class="muted">${fieldName(name)}</dt><dd>${shown}</dd></div>`;
  }
  const rows = Object.entries(changes).map(row);
  return rows.length > 0 && html`<dl class="changes stack gap-8">${rows}</dl>`;
}

/** Each value is isolated, so that one in Arabic or Hebrew can't reorder the next. */
export function callView(tool, args) {
  const written = Object.entries(args).map(
    ([name, value], place) =>
      html`${place > 0 && ", "}${name}=<bdi dir="ltr">${JSON.stringify(value)}</bdi>`,
  );
  return html`<code class="call"><b>${tool}</b>(${written})</code>`;
}

/** The view of some data, folded behind the label if the data is long. */
export const foldedIfLong = (data, view, label = t("args")) =>
  isLong(data) ? html`<details><summary class="muted">${label}</summary>${view}</details>` : view;

/** Exactly what a request will send. */
export const sentView = ({ tool, args }) => foldedIfLong(args, html`<p>${callView(tool, args)}</p>`);
