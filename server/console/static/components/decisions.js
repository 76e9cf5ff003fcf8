// Deciding a request. Each asks first, so that a double click can't approve the next one.
// Each resolves with the request as it is afterwards; or undefined, if nothing was recorded.

import { get, post, shownPerson } from "../lib/api.js";
import { draft } from "../lib/drafts.js";
import { language } from "../lib/preferences.js";
import { go, link } from "../lib/route.js";
import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { changesView } from "./data.js";
import { confirmWith } from "./dialog.js";
import { doubtsView } from "./origins.js";
import { planView, reversibleView } from "./plan.js";
import * as requests from "./requests.js";
import { schemaForm } from "./schema-form.js";
import { toast } from "./toast.js";

export const decisionName = words({
  approve: ["Approve", "批准"],
  confirm: ["Confirm", "确认"],
  edit: ["Edit", "修改"],
  reject: ["Reject", "驳回"],
  withdraw: ["Withdraw", "撤回"],
  undo: ["Undo", "还原"],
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
  replanned: ["Replace its rows with these?", "改为这些行？"],
  save: ["Save", "保存"],
  undo: ["Ask to undo this request?", "申请还原此操作？"],
  undoHint: [
    "This makes a new request in your name. It runs at once if policy needs no approval.",
    "这会以您的名义提交一个新申请。如审批规则无需批准，将立即执行。",
  ],
  happened: ["Record that it happened?", "确认已生效？"],
  didNotHappen: ["Record that it did not happen?", "确认未生效？"],
  reasonHint: ["The requester will see it.", "申请人会看到此原因。"],
  note: ["What you found (optional)", "核实情况（选填）"],
  review: ["Review", "预览"],
  unchanged: ["Nothing has been changed.", "内容没有任何修改。"],
  lapse: ["Earlier approvals will lapse.", "此前的批准将失效。"],
  recorded: ["Your decision was recorded.", "您的决定已记录。"],
  lost: [
    "This request changed before your decision arrived, so yours was not recorded.",
    "提交前此申请已发生变化，您的决定未被记录。",
  ],
  revised: ["It has been edited.", "申请已被修改。"],
  revisedBy: ["{name} has edited it.", "申请已被{name}修改。"],
  ended: ["It is now: {state}.", "当前状态：{state}。"],
  endedBy: ["It is now: {state} ({names}).", "当前状态：{state}（{names}）。"],
  unheard: [
    "No answer came, so your decision may or may not have arrived. Press again: it can't count twice.",
    "未收到服务器答复，您的决定可能已送达。请再试一次，不会重复执行。",
  ],
  canStillLand: ["{message}", "该操作仍可能生效，暂时不能记为未生效，请稍后再试。"],
  frozen: ["Writes have been frozen.", "写操作已被冻结。"],
});

const pathOf = (id) => `/approvals/${encodeURIComponent(id)}`;
export const loadRequest = (id) => get(pathOf(id), { language: language() });
export const approvalKind = (request) =>
  request.needs.approval === "requester" ? "confirm" : "approve";

export function approve(request) {
  const body = [changesView(request.changes), requests.destinationView(request), doubtsView(request)];
  if (request.plan) body.push(reversibleView(request));
  return ask(request, approvalKind(request), { verb: "approve", body });
}

export function reject(request) {
  const read = ({ note }) => ({ reason: note });
  return ask(request, "reject", { kind: "danger", note: reasonFor(request.id), read });
}

/** The dialog's `note` for a rejection. */
export function reasonFor(what) {
  return { label: t("reason"), hint: t("reasonHint"), required: true, draft: draft(`reject ${what}`) };
}

export function withdraw(request) {
  return ask(request, "withdraw", { kind: "danger" });
}

/** The page goes on to the new request, so this resolves with nothing. */
export async function undo(request) {
  const made = await confirmWith({
    title: t("undo"),
    body: html`<p><b>${request.summary}</b></p><p class="muted">${t("undoHint")}</p>`,
    label: decisionName("undo"),
    submit: () => postDecision(`${pathOf(request.id)}/undo`, {}),
  });
  if (made) go(link("inbox", made.id));
}

export function settle(request, happened) {
  return ask(request, happened ? "happened" : "didNotHappen", {
    verb: "settle",
    note: { label: t("note"), draft: draft(`settle ${request.id}`) },
    read: ({ note }) => ({ happened, note }),
  });
}

/** The form, and then the server's preview of the new arguments: nobody approves them unseen. */
export async function edit(request) {
  const form = schemaForm(request.args_schema, request.args, draft(`edit ${request.id}`));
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

  // A plan is made anew when the edit is saved, so its rows are approved in a step of their own.
  const staysOpen = proposal.plan && proposal.needs.approval !== "none";
  const changed = { args: form.changed() };
  return confirmWith({
    title: t(staysOpen ? "replanned" : "edited"),
    body: html`
      <p><b>${proposal.summary}</b></p>
      ${changesView(proposal.edits)}${planView(proposal)}
      ${requests.previewView({ ...proposal, requester: request.requester })}
      ${requests.whyView(proposal)}${doubtsView(proposal)}
      <small>${requests.needsText(proposal)}${request.votes.length > 0 && ` · ${t("lapse")}`}</small>
    `,
    label: staysOpen ? t("save") : decisionName(approvalKind(proposal)),
    submit: async () =>
      staysOpen ? void (await send(request, "edit", changed)) : decide(request, "edit", changed),
  });
}

function ask(request, name, { verb = name, kind, body, note, read }) {
  return confirmWith({
    title: t(name),
    body: html`<p><b>${request.summary}</b></p>${body}`,
    label: decisionName(name),
    kind,
    note,
    submit: (values) => decide(request, verb, read?.(values)),
  });
}

/** A vote can be recorded, and another person's rejection end the request before the answer. */
async function decide(request, verb, body) {
  const after = await send(request, verb, body);
  if (!after) return;
  if (wasOverruled(after, verb)) return toast(overruled(after), "warn");
  toast(
    `${t("recorded")} ${after.receipt}`,
    after.state === "rejected" ? "plain" : requests.toneOf(after.state),
  );
  return after;
}

async function send(request, verb, body) {
  try {
    return await postDecision(`${pathOf(request.id)}/${verb}`, body);
  } catch (error) {
    if (error.status !== 409) throw error;
    const now = await loadRequest(request.id);
    if (wasRecorded(request, now, verb, body)) return now;
    if (now.id !== request.id || now.state !== request.state) return toast(lostRace(now), "warn");
    throw verb === "settle" ? new Error(t("canStillLand", error)) : error;
  }
}

/** A lost answer, or a proxy's error in its place, doesn't mean that the decision was lost. */
export function postDecision(path, body) {
  return post(path, body, { language: language() }).catch((error) => {
    throw [0, 502, 504].includes(error.status) ? new Error(t("unheard")) : error;
  });
}

/** Whether a refused decision repeats one of their own, whose answer never reached the page. */
export function wasRecorded(before, now, verb, body) {
  const me = shownPerson();
  const mine = now.my_decision?.step;
  switch (verb) {
    case "approve":
      return now.id === before.id && requests.isAmong(now.votes, me);
    case "reject":
      return mine === "rejected";
    case "withdraw":
      return now.state === "withdrawn";
    case "settle":
      return mine === (body.happened ? "done" : "failed");
    case "edit":
      return now.revision === before.revision + 1 && now.edited_by?.user_id === me.user_id;
  }
  return false;
}

const wasOverruled = ({ state }, verb) =>
  ["approve", "edit"].includes(verb) && ["rejected", "withdrawn"].includes(state);

/** How the request stands, and by whose decision. */
function overruled(request) {
  const { state, decided_by, covered, frozen, edited_by, settled_by } = request;
  if (state === "pending") return t(frozen ? "frozen" : edited_by ? "revisedBy" : "revised", edited_by);
  const names = settled_by?.name || requests.namesOf(decided_by, covered);
  return t(names ? "endedBy" : "ended", { state: requests.stateName(state), names });
}

export const lostRace = (request) => `${t("lost")} ${overruled(request)}`;
