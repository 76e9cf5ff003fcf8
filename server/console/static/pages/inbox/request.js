// One request: what it would do, who asked and why, and the buttons to decide it.

import * as ui from "../../components/basics.js";
import {
  callView,
  changesView,
  dataView,
  foldedIfLong,
  sentView,
  withName,
} from "../../components/data.js";
import * as decisions from "../../components/decisions.js";
import { doubtsView, originsView } from "../../components/origins.js";
import { planView, reversibleView, undoLinks } from "../../components/plan.js";
import { itemView } from "../../components/queue.js";
import * as requests from "../../components/requests.js";
import { moment } from "../../lib/format.js";
import { useKeys } from "../../lib/keys.js";
import { refreshAll, useLive } from "../../lib/live.js";
import { link } from "../../lib/route.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";

const t = words({
  preview: ["What will change", "将要发生的变更"],
  previewPast: ["What was asked for", "申请的变更"],
  evidence: ["Evidence that the agent had seen", "智能体申请前查到的依据"],
  noEvidence: ["It looked nothing up before it asked.", "申请前未查询任何数据。"],
  others: ["Also asked for in this conversation", "同一对话中的其他申请"],
  later: ["Asked later", "在此之后提交"],
  history: ["History", "处理记录"],
  turn: ["Open the turn's timeline", "查看本轮时间线"],
  lapsed: ["Lapsed: this approval no longer counts", "此批准已失效"],
  escalated: ["Escalated to {role}", "已升级至{role}"],
  escalates: ["Goes to {role} too at {time}", "将于 {time} 升级至{role}"],
  revision: ["Edited: revision {number}", "已修改：第 {number} 版"],
  approvedBy: ["{state}: approved by {names}", "{state}：由 {names} 批准"],
  rejectedBy: ["Rejected by {names}", "已被 {names} 驳回"],
  withdrawnBy: ["Withdrawn by {names}", "已被 {names} 撤回"],
  look: ["Look in the other system, then record what you found.", "请到外部系统核实，然后记录结果。"],
  settledBy: ["{state}: settled by {names}", "{state}：由 {names} 核实"],
  denied: ["Denied by policy", "审批规则已拒绝"],
  origins: ["Where its values came from", "各项值的来源"],
});

const STEPS = {
  requested: ["Requested", "提交申请"],
  voted: ["Approved, with more to come", "已批准，仍需他人批准"],
  edited: ["Edited", "修改申请"],
  corrected: ["Corrected by the requester", "申请人更正"],
  escalated: ["Escalated", "已升级"],
  postponed: ["Its system was unavailable", "相关系统不可用"],
  agent_moved: ["Its agent's code was moved", "智能体代码已迁移"],
  pending: ["Sent back for approval", "退回待审批"],
  frozen: ["Held by a freeze", "因冻结而暂停"],
  unfrozen: ["The freeze was lifted", "冻结已解除"],
  asked_again: ["Asked for again", "再次申请"],
};
const stepName = words(STEPS);

/** While requests are selected in the list, the keys are theirs. */
export function Request({ id, done, hasSelection }) {
  const live = useLive(() => decisions.loadRequest(id), id);
  const actions = (live.data ? actionsFor(live.data) : []).map((action) => ({
    ...action,
    run: () => action.ask(live.data).then(onwards),
  }));

  function onwards(after) {
    // A change that didn't go through stays on the screen, where it can't be missed.
    if (after && !["stale", "unknown", "failed", "approved"].includes(after.state)) done();
    else refreshAll();
  }

  const keyed = actions.filter(({ key, disabled }) => key && !disabled && !hasSelection);
  useKeys(Object.fromEntries(keyed.map(({ key, run }) => [key.toLowerCase(), run])));
  const buttons = actions.map((each) => ui.button(decisions.decisionName(each.name), each.run, each));
  return ui.whenLoaded(live, (request) => itemView(id, body(request), buttons));
}

/** A button that a vote or a freeze rules out is disabled, so that the others keep their places. */
function actionsFor(request) {
  const { can, frozen, args_schema } = request;
  const { approve, approvalKind, edit, reject, settle, undo, withdraw } = decisions;
  const isEditable = can.decide && args_schema && !request.undoes;
  return [
    can.decide && {
      ...{ name: approvalKind(request), key: "A", glyph: "check", ask: approve },
      ...{ kind: "primary", disabled: !can.approve },
    },
    isEditable && { name: "edit", key: "E", glyph: "edit", ask: edit, disabled: frozen },
    can.decide && !can.withdraw && { name: "reject", key: "R", glyph: "close", ask: reject },
    can.withdraw && { name: "withdraw", ask: withdraw },
    can.settle && { name: "happened", glyph: "check", ask: () => settle(request, true) },
    can.settle && { name: "didNotHappen", glyph: "close", ask: () => settle(request, false) },
    can.undo && { name: "undo", glyph: "back", ask: undo },
  ].filter(Boolean);
}

function body(request) {
  const { id, revision, summary, requester, question, origins, steps } = request;
  const isWaiting = request.state === "pending";
  return html`
    <header>
      <div class="row">
        ${requests.statusBadge(request)}${revision > 1 && ui.badge(t("revision", { number: revision }), "warn")}
        <code class="muted">${id}</code>
      </div>
      <h2>${summary}</h2>
      ${undoLinks(request)}
      ${isWaiting && html`<p class="muted">${requests.needsText(request)}${escalationText(request)}</p>`}
    </header>
    ${
      isWaiting
        ? [requests.whyView(request), doubtsView(request)]
        : html`<div role="status">${outcome(request)}</div>`
    }
    ${ui.quote(requester, question, request.created_at)}
    ${request.others.length > 0 && ui.section(t("others"), others(request))}
    ${ui.section(
      t(isWaiting ? "preview" : "previewPast"),
      planView(request),
      requests.previewView(request),
      sentView(request),
      isWaiting && reversibleView(request),
    )}
    ${origins.length > 0 && ui.section(t("origins"), originsView(origins))}
    ${ui.section(t("evidence"), evidence(request))}
    ${ui.section(
      t("history"),
      ui.timeline(steps.map((each) => step(each, request))),
      html`<div><a href=${link("audit", request.trace_id)}>${t("turn")}</a></div>`,
    )}
  `;
}

/** A later request may have been meant to replace this one, so its approver sees them together. */
function others(request) {
  return request.others.map(
    ({ id, summary, state, question, created_at }) =>
      html`<div class="card">
        <div class="row">
          ${requests.stateBadge(state)}${created_at > request.created_at && ui.badge(t("later"), "warn")}
          <a href=${link("inbox", id)}>${summary}</a>
        </div>
        ${question !== request.question && html`<p class="muted verbatim">${question}</p>`}
      </div>`,
  );
}

/** A freeze stops the clock, so no time can be promised. */
function escalationText({ escalation, frozen }) {
  if (!escalation || (frozen && !escalation.happened)) return "";
  const { role, at, happened } = escalation;
  return ` · ${t(happened ? "escalated" : "escalates", { role: requests.roleName(role), time: moment(at) })}`;
}

function outcome(request) {
  const { state, receipt, can } = request;
  const look = can.settle && html`<p><b>${t("look")}</b></p>`;
  return ui.notice(requests.toneOf(state), outcomeText(request), ui.verbatim(receipt), look);
}

function outcomeText(request) {
  const { state, decided_by, covered, settled_by: settler } = request;
  if (requests.isDenied(request)) return t("denied");
  const names = settler?.name || requests.namesOf(decided_by, covered);
  const verb = settler ? "settled" : ["rejected", "withdrawn"].includes(state) ? state : "approved";
  return names
    ? t(`${verb}By`, { state: requests.stateName(state), names })
    : requests.stateName(state);
}

function evidence({ evidence: results, requester }) {
  if (!results.length) return html`<p class="muted">${t("noEvidence")}</p>`;
  return results.map(
    ({ tool, args, data }, place) =>
      html`<details class="card" open=${place === results.length - 1}>
        <summary>${callView(tool, args)}</summary>
        <div>${dataView(withName(data, requester))}</div>
      </details>`,
  );
}

function step({ step, at, actor, lapsed, detail, edits }, { covered }) {
  const isState = !(step in STEPS);
  const absent = detail.for && Object.values(covered).find((who) => who.user_id === detail.for);
  const who =
    actor &&
    requests.namesOf([actor], detail.for && { [actor.user_id]: absent ?? { name: detail.for } });
  return {
    tone: isState && !lapsed ? requests.toneOf(step) : "plain",
    title: html`<b>${(isState ? requests.stateName : stepName)(step)}</b>${who && ` · ${who}`}`,
    at: moment(at),
    detail: detail.args
      ? changesView(edits) || foldedIfLong(detail.args, dataView(detail.args))
      : lapsed
        ? t("lapsed")
        : ui.verbatim(detail.reason),
  };
}
