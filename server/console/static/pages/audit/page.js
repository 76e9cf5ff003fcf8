import { pageHeader } from "../../components/basics.js";
import { icon } from "../../components/icons.js";
import { List, useList } from "../../components/list.js";
import { reasonName } from "../../components/reasons.js";
import { namesOf, roleName, stateBadge, stateName } from "../../components/requests.js";
import { apiUrl, get } from "../../lib/api.js";
import * as format from "../../lib/format.js";
import { useGet } from "../../lib/live.js";
import { language, timeZone } from "../../lib/preferences.js";
import { go, link } from "../../lib/route.js";
import { oversees } from "../../lib/session.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { OUTCOMES, outcomeBadge, outcomeName } from "./outcomes.js";
import { Turn } from "./turn.js";

const t = words({
  title: ["Audit", "审计"],
  about: [
    "Every request and tool call, refused ones too, newest first.",
    "每一项申请和工具调用（含被拒绝的），最新的排在最前。",
  ],
  aboutOwn: [
    "Every request and tool call that was made for you, newest first.",
    "为您提交的每一项申请和工具调用，最新的排在最前。",
  ],
  export: ["Export CSV", "导出 CSV"],
  search: ["Whole order number, request id or other subject", "完整的订单号、申请编号或其他对象"],
  person: ["Who asked or decided", "申请人或审批人"],
  user: ["Person", "用户"],
  status: ["Outcome", "结果"],
  since: ["From", "开始日期"],
  until: ["To", "结束日期"],
  at: ["Time", "时间"],
  took: ["Took", "耗时"],
  decidedBy: ["Decided by", "决定人"],
  none: ["Nothing to show", "没有记录"],
  noneAbout: ["Calls appear here as agents make them.", "智能体调用工具后，记录会出现在这里。"],
});

const UNRUN = ["rejected", "withdrawn", "expired"];
const ACTS = ["ticket_closed", "ticket_reopened", "frozen", "unfrozen", "cover_given", "cover_ended"];

export const auditPage = { path: "audit", icon: "audit", title: () => t("title"), View: Audit };

function Audit({ route, person }) {
  const { user, ...asked } = route.query; // other pages link here with a user id
  const load = (query) => get("/audit", { ...query, language: language() });
  const log = useList({ load, seconds: 0 }, { person: user, ...asked });
  const { data: choices } = useGet("/choices");
  const linkTo = (traceId, query = log.query) => link("audit", traceId, query);
  const csv = apiUrl("/audit.csv", { ...log.query, language: language(), time_zone: timeZone() });

  return html`<div class="page">
    ${pageHeader(
      t("title"),
      t(oversees(person) ? "about" : "aboutOwn"),
      html`<a class="button" href=${csv} download="">${icon("download")}${t("export")}</a>`,
    )}
    <${List} list=${log} columns=${columns(linkTo)} nothing=${[t("none"), t("noneAbout")]}
      search=${t("search")} filters=${filters(choices?.audited_tools ?? [])}
      unfolded=${matchMedia("(width >= 900px)").matches}
      onQuery=${(query) => go(linkTo("", query), { replace: true })} />
    ${route.id && html`<${Turn} id=${route.id} onClose=${() => go(linkTo(""))} />`}
  </div>`;
}

function filters(tools) {
  const outcomes = [
    ...Object.keys(OUTCOMES).map((status) => [status, outcomeName(status)]),
    ...UNRUN.map((state) => [state, stateName(state)]),
  ];
  return [
    { name: "person" },
    { name: "tool", choices: tools.map((tool) => [tool, tool]) },
    { name: "status", choices: outcomes },
    { name: "since", type: "date" },
    { name: "until", type: "date" },
  ].map((filter) => ({ ...filter, label: t(filter.name) }));
}

function columns(linkToTurn) {
  function time({ at, request, action_id, trace_id }) {
    const shown = html`<time datetime=${at}>${format.moment(at, { second: "2-digit" })}</time>`;
    const address = request
      ? link("inbox", action_id, { queue: request.state !== "pending" && "decided" })
      : trace_id && linkToTurn(trace_id);
    return address ? html`<a class="covers" href=${address}>${shown}</a>` : shown;
  }
  const user = ({ user_name, user_id }) =>
    html`<span>${user_name} ${user_name !== user_id && html`<small>${user_id}</small>`}</span>`;
  const what = (call) =>
    isAct(call) ? html`<b>${reasonName(call.reason)}</b>` : html`<code><b>${call.tool}</b></code>`;
  const tool = (call) => html`<div>${what(call)}${subject(call)}</div>`;
  const deciders = ({ request, status }) =>
    status !== "DENIED" && request && namesOf(request.decided_by);
  const took = (call) => !isUnrun(call) && !isAct(call) && format.milliseconds(call.cost_ms);
  return [
    { label: t("at"), cell: time },
    { label: t("user"), cell: user },
    { label: t("tool"), cell: tool },
    { label: t("status"), cell: outcome },
    { label: t("decidedBy"), cell: deciders },
    { label: t("took"), cell: took, numeric: true },
  ];
}

/** A person's own act, such as a freeze, where other rows are an agent's calls. */
const isAct = ({ reason }) => ACTS.includes(reason);
const isUnrun = ({ status, reason }) => status === "WAITING" || UNRUN.includes(reason);

function subject(call) {
  const { request, args_digest: digest } = call;
  if (request) return html`<small class="digest">${request.summary}</small>`;
  if (!isAct(call)) return digest !== "{}" && html`<code class="digest clipped">${digest}</code>`;
  const { role, until, ...rest } = JSON.parse(digest); // the first two are a cover's
  const values = [...Object.values(rest), role && roleName(role), until && format.moment(until)];
  return html`<small class="digest">${values.filter(Boolean).join(" · ")}</small>`;
}

function outcome(call) {
  const isDenied = call.status === "DENIED" && call.reason === "rejected"; // by policy, not a person
  if (call.request && isUnrun(call) && !isDenied) return stateBadge(call.request.state);
  const reason = isDenied ? "denied" : !isAct(call) && call.reason;
  return html`<div class="row">
    ${outcomeBadge(call.status)}<small>${reason && reasonName(reason)}</small>
  </div>`;
}
