// Deciding a request. Each asks first, so that a double click can't approve the next one.
// Each resolves with the request as it is afterwards; or undefined, if nothing was recorded.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { language } from "../lib/preferences.js";
import { words } from "../lib/words.js";
import { field, toast } from "./basics.js";
import { changesView } from "./data.js";
import { confirmWith } from "./dialog.js";
import { needsText, previewView, toneOf } from "./requests.js";
import { schemaForm } from "./schema-form.js";

export const decisionName = words({
  approve: ["Approve", "批准"],
  confirm: ["Confirm", "确认"],
  edit: ["Edit", "修改"],
  reject: ["Reject", "驳回"],
  withdraw: ["Withdraw", "撤回"],
  happened: ["It happened", "已生效"],
  didNotHappen: ["It did not happen", "未生效"],
});

const t = words({
  approve: ["Approve this request?", "批准此申请？"],
  confirm: ["Confirm this request?", "确认此申请？"],
  reject: ["Reject this request?", "驳回此申请？"],
  withdraw: ["Withdraw this request?", "撤回此申请？"],
  edit: ["Edit the request", "修改申请"],
  edited: ["Approve it as edited?", "按修改后的内容批准？"],
  happened: ["Record that it happened?", "确认已生效？"],
  didNotHappen: ["Record that it did not happen?", "确认未生效？"],
  reason: ["Reason", "原因"],
  reasonHint: ["The requester will see it.", "申请人会看到此原因。"],
  note: ["What you found (optional)", "核实情况（选填）"],
  review: ["Review", "预览"],
  unchanged: ["Nothing has been changed.", "内容没有任何修改。"],
  lapse: ["Earlier approvals will lapse.", "此前的批准将失效。"],
  lost: [
    "This request changed before your decision arrived, so yours was not recorded.",
    "提交前此申请已发生变化，您的决定未被记录。",
  ],
});

const MAX_REASON = 2000;

const pathOf = (id) => `/approvals/${encodeURIComponent(id)}`;
export const loadRequest = (id) => get(pathOf(id), { language: language() });
export const approvalKind = (request) =>
  request.needs.approval === "requester" ? "confirm" : "approve";

export function approve(request) {
  return ask(request, approvalKind(request), {
    verb: "approve",
    body: changesView(request.changes),
  });
}

export function reject(request) {
  const reason = h("textarea", { rows: 3, required: true, maxlength: MAX_REASON });
  const body = field(t("reason"), reason, t("reasonHint"));
  return ask(request, "reject", { kind: "danger", body, read: () => ({ reason: reason.value }) });
}

export function withdraw(request) {
  return ask(request, "withdraw", { kind: "danger" });
}

export function settle(request, happened) {
  const note = h("textarea", { rows: 3, maxlength: MAX_REASON });
  return ask(request, happened ? "happened" : "didNotHappen", {
    verb: "settle",
    body: field(t("note"), note),
    read: () => ({ happened, note: note.value }),
  });
}

/** The form, and then the server's preview of the new arguments: nobody approves them unseen. */
export async function edit(request) {
  const form = schemaForm(request.args_schema, request.args);
  function review() {
    if (!Object.keys(form.changed()).length) throw new Error(t("unchanged"));
    return send(request, "preview", { args: form.changed() });
  }
  const proposal = await confirmWith({
    title: t("edit"),
    body: form.fields,
    label: t("review"),
    submit: review,
  });
  if (!proposal) return;

  const differs = (name) =>
    JSON.stringify(request.args[name]) !== JSON.stringify(proposal.args[name]);
  const edits = Object.keys(proposal.args)
    .filter(differs)
    .map((name) => [name, { before: request.args[name], after: proposal.args[name] }]);
  return confirmWith({
    title: t("edited"),
    body: [
      h("p", h("b", proposal.summary)),
      changesView(Object.fromEntries(edits)),
      previewView(proposal),
      h("small", needsText(proposal), request.votes.length > 0 && ` · ${t("lapse")}`),
    ],
    label: decisionName(approvalKind(proposal)),
    submit: () => decide(request, "edit", { args: form.changed() }),
  });
}

function ask(request, name, { verb = name, kind, body, read }) {
  return confirmWith({
    title: t(name),
    body: [h("p", h("b", request.summary)), body],
    label: decisionName(name),
    kind,
    submit: () => decide(request, verb, read?.()),
  });
}

async function decide(request, verb, body) {
  const after = await send(request, verb, body);
  if (after) toast(after.receipt, after.state === "rejected" ? "plain" : toneOf(after.state));
  return after;
}

async function send(request, verb, body) {
  try {
    return await post(`${pathOf(request.id)}/${verb}`, body, { language: language() });
  } catch (error) {
    const now = error.status === 409 && (await loadRequest(request.id));
    if (!now || (now.id === request.id && now.state === request.state)) throw error;
    toast(t("lost"), "warn");
  }
}
