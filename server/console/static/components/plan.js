// A write's rows as a table, and whether it can be undone.

import { link } from "../lib/route.js";
import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { badge, notice } from "./basics.js";
import { sidesView } from "./data.js";

const t = words({
  rows: ["The rows of {table}", "{table} 的行"],
  kind: ["Change", "操作"],
  insert: ["Add", "新增"],
  update: ["Change", "修改"],
  delete: ["Delete", "删除"],
  reversible: ["It can be undone afterwards.", "执行后可以还原。"],
  irreversible: ["It can't be undone. {why}", "无法还原。{why}"],
  undoes: ["It undoes request {id}", "还原申请 {id}"],
  undoneBy: ["Its undo is request {id}", "其还原申请为 {id}"],
});

const TONES = { insert: "good", update: "info", delete: "bad" };

export function planView({ plan }) {
  if (!plan) return;
  const row = ({ kind, cells }) =>
    html`<tr><td>${badge(t(kind), TONES[kind])}</td>${cells.map(cell)}</tr>`;
  return html`
    <div class="sheet plan" role="region" tabindex="0" aria-label=${t("rows", plan)}>
      <table>
        <thead><tr>${[t("kind"), ...plan.columns].map((name) => html`<th>${name}</th>`)}</tr></thead>
        <tbody>${plan.rows.map(row)}</tbody>
      </table>
    </div>
    ${plan.also.map((effect) => notice("warn", effect))}
  `;
}

/** Each value is isolated, so that one in Arabic or Hebrew can't reorder the next. */
function cell({ before, after }) {
  const isolated = (value) => value !== undefined && html`<bdi>${value}</bdi>`;
  const [old, now] = [isolated(before), isolated(after)];
  return html`<td>${now ? sidesView(old, now) : old}</td>`;
}

export function reversibleView({ irreversible: why }) {
  return html`<p class="muted">${t(why ? "irreversible" : "reversible", { why })}</p>`;
}

/** The link between a request and its undo, from either side. */
export function undoLinks({ undoes, undone_by }) {
  const to = (name, id) => id && html`<p><a href=${link("inbox", id)}>${t(name, { id })}</a></p>`;
  return [to("undoes", undoes), to("undoneBy", undone_by)];
}
