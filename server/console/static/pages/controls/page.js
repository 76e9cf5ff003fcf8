// What is set for more than one request: freezes, budgets in use, and cover for an absence.

import { button, field, pageHeader, table, whenLoaded } from "../../components/basics.js";
import { meter } from "../../components/charts.js";
import { fieldName } from "../../components/data.js";
import { confirmWith } from "../../components/dialog.js";
import { freezeButton } from "../../components/freezes.js";
import { roleName } from "../../components/requests.js";
import { post, send } from "../../lib/api.js";
import { moment, number } from "../../lib/format.js";
import { refreshAll, useGet } from "../../lib/live.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";

const t = words({
  title: ["Controls", "管控"],
  about: [
    "What limits the agents, and who decides in your absence.",
    "智能体受到的限制，以及您不在时由谁审批。",
  ],
  budgets: ["Budgets in use", "使用中的额度"],
  budgetsAbout: [
    "A request that its budget has no room for goes on to the policy's next rule.",
    "额度不足时，申请将按下一条审批规则处理。",
  ],
  noBudgets: ["No budget has been drawn on.", "尚未使用任何额度。"],
  whose: ["For", "对象"],
  tenant: ["Everyone together", "全体合计"],
  window: ["In the last", "统计时段"],
  used: ["Used", "已用"],
  requests: ["Requests", "申请数"],
  share: ["{used} of {max}", "{used} / {max}"],
  cover: ["Cover for an absence", "代理审批"],
  coverAbout: [
    "A colleague decides in your role until a date. The record names you both.",
    "由同事在指定日期前代您审批，记录中会同时注明两人。",
  ],
  noCover: ["You give and take no cover.", "您没有委托或受托的代理。"],
  covers: [
    "{taker} covers for {giver} as {role}, until {time}",
    "{taker}代{giver}行使{role}权限，至 {time}",
  ],
  give: ["Give cover", "委托代理"],
  colleague: ["Colleague's user id", "同事的用户 ID"],
  role: ["Role", "角色"],
  until: ["Last day", "最后一天"],
  end: ["End my cover", "结束委托"],
  ending: ["End the cover that you gave?", "结束您的委托？"],
  endAbout: [
    "Votes that were given for you on requests that still wait will lapse.",
    "代您批准且仍在等待的申请，其批准将失效。",
  ],
});

export const controlsPage = {
  path: "controls",
  icon: "sliders",
  title: () => t("title"),
  View: ({ person }) =>
    html`<div class="page">
      ${pageHeader(t("title"), t("about"), freezeButton(person))}
      <${Budgets} /><${Cover} person=${person} />
    </div>`,
};

const card = (name, ...body) =>
  html`<section class="stack gap-12">
    <h2>${t(name)}</h2>
    <p class="muted">${t(`${name}About`)}</p>
    ${body}
  </section>`;

function Budgets() {
  const budgets = useGet("/budgets", 10);
  const hours = (count) => number(count, { style: "unit", unit: "hour" });
  const columns = [
    {
      label: t("tool"),
      cell: ({ agent, tool }) => html`<div><code>${tool}</code> <small>${agent}</small></div>`,
    },
    { label: t("whose"), cell: whose },
    { label: t("window"), cell: (budget) => hours(budget.hours) },
    { label: t("used"), cell: usedView },
  ];
  const draw = (all) => (all.length ? table(columns, all) : t("noBudgets"));
  return card("budgets", html`<div class="card">${whenLoaded(budgets, draw)}</div>`);
}

function whose({ per, whose, person }) {
  if (per === "tenant") return t("tenant");
  return person ? person.name : `${fieldName(per)} ${whose}`;
}

function usedView({ sum, used, max, currency }) {
  const share = Math.min(used / max, 1);
  return html`<div class="stack gap-8">
    <span>${sum ? fieldName(sum) : t("requests")} <b>${t("share", { used, max })}</b> ${currency}</span>
    ${meter(share, share < 0.8 ? "info" : share < 1 ? "warn" : "bad")}
  </div>`;
}

function Cover({ person }) {
  const cover = useGet("/cover", 10);
  const line = ({ giver, taker, role, until }) => {
    const about = { giver: giver.name, taker: taker.name, role: roleName(role), time: moment(until) };
    return html`<p>${t("covers", about)}</p>`;
  };
  const draw = (all) => html`
    ${all.length ? all.map(line) : html`<p>${t("noCover")}</p>`}
    <div class="row">
      ${person.roles.length > 0 && button(t("give"), () => give(person))}
      ${all.some(({ giver }) => giver.user_id === person.user_id) && button(t("end"), end)}
    </div>
  `;
  return card("cover", html`<div class="card cover stack gap-8">${whenLoaded(cover, draw)}</div>`);
}

function give({ roles }) {
  const option = (role) =>
    html`<option value=${role} selected=${role === "approver"}>${roleName(role)}</option>`;
  return confirmWith({
    title: t("give"),
    body: [
      field(t("colleague"), html`<input name="to" required autocomplete="off" />`),
      field(t("role"), html`<select name="role">${roles.map(option)}</select>`),
      field(t("until"), html`<input name="until" type="date" required />`),
    ],
    label: t("give"),
    submit: ({ to, role, until }) => post("/cover", { to: to.trim(), role, until }).then(refreshAll),
  });
}

function end() {
  return confirmWith({
    title: t("ending"),
    body: html`<p>${t("endAbout")}</p>`,
    label: t("end"),
    submit: () => send("DELETE", "/cover").then(refreshAll),
  });
}
