// How a request for approval looks, wherever it is shown.

import { duration, list, moment, secondsUntil } from "../lib/format.js";
import { html } from "../lib/view.js";
import { inLanguage, words } from "../lib/words.js";
import { badge, notice, states, verbatim } from "./basics.js";
import { changesView, dataView, foldedIfLong, isLong, withName } from "./data.js";
import { icon } from "./icons.js";

export const [stateName, toneOf, stateBadge] = states({
  pending: ["Waiting", "待审批", "info"],
  approved: ["Approved", "已批准", "info"],
  running: ["Running", "执行中", "info"],
  done: ["Done", "已完成", "good"],
  failed: ["Failed", "执行失败", "bad"],
  unknown: ["Outcome unknown", "结果未知", "warn"],
  rejected: ["Rejected", "已驳回", "bad"],
  expired: ["Expired", "已过期", "plain"],
  withdrawn: ["Withdrawn", "已撤回", "plain"],
  stale: ["Stale", "已失效", "warn"],
});

const ROLES = {
  approver: ["approver", "审批人"],
  auditor: ["auditor", "审计员"],
  employee: ["employee", "员工"],
  finance: ["finance", "财务"],
  manager: ["manager", "经理"],
  moderator: ["moderator", "审核员"],
};
/** A role of a team's own is shown as they spell it. */
export const roleName = (role) => (Object.hasOwn(ROLES, role) ? inLanguage(ROLES[role]) : role);

const t = words({
  left: ["{time} left", "剩余 {time}"],
  expires: ["Expires {time}", "{time} 过期"],
  requester: ["Needs the requester's confirmation", "需申请人本人确认"],
  none: ["Needs no approval", "无需审批"],
  one: ["Needs one person with the role {role}", "需 1 位{role}批准"],
  many: ["Needs {count} people with the role {role}", "需 {count} 位{role}批准"],
  destination: ["Goes to {destination}", "将发送至 {destination}"],
  whole: ["Show {name} in full", "显示完整的{name}"],
  voted: ["Approved so far by {names}", "{names} 已批准"],
  deny: ["The policy forbids it", "审批规则不允许此操作"],
  denied: ["Denied by policy", "规则已拒绝"],
  frozen: ["Frozen", "已冻结"],
  coverFor: ["{name} for {absent}", "{name}（代{absent}）"],
  why: ["Why it needs a person", "为何需要人工审批"],
});

const HOUR = 3600;

export const isAmong = (people, me) => people.some((who) => who.user_id === me.user_id);
export const isDenied = ({ state, needs }) => state === "rejected" && needs.approval === "deny";

/** `covered` names, by voter, the absent colleague in whose right they voted. */
export function namesOf(people, covered = {}) {
  const named = ({ user_id, name }) =>
    Object.hasOwn(covered, user_id) ? t("coverFor", { name, absent: covered[user_id].name }) : name;
  return list(people.map(named));
}

/** The time left while it waits, and after that its state. A freeze stops the clock. */
export function statusBadge(request) {
  const { state, expires_at, frozen } = request;
  if (isDenied(request)) return badge(t("denied"), "bad");
  if (frozen) return badge([icon("pause"), t("frozen")], "warn");
  if (state !== "pending") return stateBadge(state);
  const left = secondsUntil(expires_at);
  const tone = left < HOUR ? "bad" : left < 6 * HOUR ? "warn" : "plain";
  return html`<span class="badge ${tone}" title=${t("expires", { time: moment(expires_at) })}>
    ${icon("clock")}${t("left", { time: duration(left) })}
  </span>`;
}

export function needsText({ needs: { approval, role, people }, votes = [], covered }) {
  const key = approval === "role" ? (people > 1 ? "many" : "one") : approval;
  const voted = votes.length > 0 && t("voted", { names: namesOf(votes, covered) });
  return [t(key, { role: roleName(role), count: people }), voted].filter(Boolean).join(" · ");
}

export const whyView = ({ why }) => why.length > 0 && notice("warn", t("why"), why.map(verbatim));
export const destinationView = ({ destination }) =>
  destination && verbatim(t("destination", { destination }));

/** The preview: each change, before and after, and the facts that the decision rests on. */
export function previewView(request) {
  const { changes, facts, requester } = request;
  const all = Object.entries(withName(facts, requester));
  const hasDiff = Object.values(changes).some((change) => change.diff);
  const { open = [], long = [] } = Object.groupBy(all, ([, value]) =>
    hasDiff && isLong(value) ? "long" : "open",
  );
  const shown = [
    changesView(changes),
    open.length > 0 && dataView(Object.fromEntries(open)),
    ...long.map(([name, value]) => foldedIfLong(value, dataView(value), t("whole", { name }))),
    destinationView(request),
  ];
  return shown.some(Boolean) && html`<div class="card preview stack gap-12">${shown}</div>`;
}
