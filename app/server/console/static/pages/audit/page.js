import {
  button,
  empty,
  failure,
  field,
  loading,
  pageHeader,
  table,
} from "../../components/basics.js";
import { icon } from "../../components/icons.js";
import { reasonName } from "../../components/reasons.js";
import { apiUrl, get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import * as format from "../../lib/format.js";
import { successive } from "../../lib/live.js";
import { go, link } from "../../lib/route.js";
import { oversees } from "../../lib/session.js";
import { words } from "../../lib/words.js";
import { OUTCOMES, outcomeBadge, outcomeName } from "./outcomes.js";
import { openTurn } from "./turn.js";

const t = words({
  title: ["Audit", "审计"],
  about: [
    "Every tool call, refused ones too, newest first.",
    "每一次工具调用（含被拒绝的），最新的排在最前。",
  ],
  aboutOwn: [
    "Every tool call that was made for you, newest first.",
    "为您执行的每一次工具调用，最新的排在最前。",
  ],
  export: ["Export CSV", "导出 CSV"],
  user: ["Person", "用户"],
  userHint: ["Any user id", "全部（输入用户 ID）"],
  tool: ["Tool", "工具"],
  toolHint: ["Any tool", "全部"],
  status: ["Outcome", "结果"],
  statusHint: ["Any outcome", "全部"],
  clear: ["Clear", "清除"],
  at: ["Time", "时间"],
  took: ["Took", "耗时"],
  approvedBy: ["Approved by {names}", "由 {names} 批准"],
  more: ["Show older calls", "显示更早的调用"],
  none: ["No calls to show", "没有调用记录"],
  noneAbout: ["Calls appear here as agents make them.", "智能体调用工具后，记录会出现在这里。"],
  noMatch: ["None match these filters.", "没有符合筛选条件的记录。"],
});

export const auditPage = {
  path: "audit",
  icon: "audit",
  title: () => t("title"),

  open({ root, route, person, signal }) {
    const filters = filterForm(person);
    const download = h("a.button", { download: true }, icon("download"), t("export"));
    const results = h("div");
    const nextSearch = successive(signal);
    let shown;

    function follow({ id, query: { user, tool, status } }) {
      const query = { user, tool, status };
      if (id) openTurn(id, link("audit", "", query));
      if (shown === link("audit", "", query)) return;
      shown = link("audit", "", query);
      filters.show(query);
      download.href = apiUrl("/audit.csv", query);
      search(fill(results, loading()), query, filters.suggest, nextSearch());
    }

    const header = pageHeader(t("title"), t(oversees(person) ? "about" : "aboutOwn"), download);
    root.append(h("div.page", header, filters.element, results));
    follow(route);
    return follow;
  },
};

function filterForm(person) {
  const [users, tools] = [h("datalist", { id: "users" }), h("datalist", { id: "tools" })];
  const text = (name, list) =>
    h("input", {
      name,
      list: list.id,
      placeholder: t(`${name}Hint`),
      maxlength: 200,
      autocomplete: "off",
    });
  const choices = OUTCOMES.map((value) => h("option", { value }, outcomeName(value)));
  const clear = h("a.button.quiet", { href: link("audit") }, t("clear"));
  const apply = () => go(link("audit", "", Object.fromEntries(new FormData(element))));
  const element = h(
    "form.filters",
    { onchange: apply, onsubmit: (event) => event.preventDefault() },
    oversees(person) && field(t("user"), text("user", users)),
    field(t("tool"), text("tool", tools)),
    field(
      t("status"),
      h("select", { name: "status" }, h("option", { value: "" }, t("statusHint")), choices),
    ),
    [clear, users, tools],
  );

  function offer(list, value, label) {
    if (![...list.options].some((option) => option.value === value))
      list.append(h("option", { value }, label));
  }
  return {
    element,
    show(query) {
      for (const control of element.elements) control.value = query[control.name] ?? "";
      clear.hidden = !Object.values(query).some(Boolean);
    },
    suggest(call) {
      offer(users, call.user_id, call.user_name);
      offer(tools, call.tool);
    },
  };
}

async function search(root, query, suggest, signal, earlier = [], cursor = null) {
  const again =
    (...from) =>
    () =>
      search(root, query, suggest, signal, ...from);
  const page = await get("/audit", { ...query, cursor }).catch((error) => ({ items: [], error }));
  if (signal.aborted) return;
  const calls = [...earlier, ...page.items];
  const about = t(Object.values(query).some(Boolean) ? "noMatch" : "noneAbout");
  page.items.forEach(suggest);
  fill(
    root,
    calls.length > 0 && h("div.card", table(columns(query), calls)),
    page.error
      ? failure(page.error, again(earlier, cursor))
      : !calls.length && h("div.card", empty("audit", t("none"), about)),
    page.next && h("div.more", button(t("more"), again(calls, page.next))),
  );
}

function columns(query) {
  const time = ({ at }) => h("time", { datetime: at }, format.moment(at, { second: "2-digit" }));
  const remark = ({ reason, approved_by: names }) =>
    reason ? reasonName(reason) : names && t("approvedBy", { names });
  return [
    {
      label: t("at"),
      cell: (call) => h("a.covers", { href: link("audit", call.trace_id, query) }, time(call)),
    },
    {
      label: t("user"),
      cell: (call) =>
        h("span", call.user_name, " ", call.user_name !== call.user_id && h("small", call.user_id)),
    },
    {
      label: t("tool"),
      cell: (call) =>
        h(
          "div",
          h("code", h("b", call.tool)),
          call.args_digest !== "{}" && h("code.digest.clipped", call.args_digest),
        ),
    },
    {
      label: t("status"),
      cell: (call) => h("div.row", outcomeBadge(call.status), h("small", remark(call))),
    },
    { label: t("took"), numeric: true, cell: (call) => format.milliseconds(call.cost_ms) },
  ];
}
