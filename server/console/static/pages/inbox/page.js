import { badge } from "../../components/basics.js";
import { decisionName } from "../../components/decisions.js";
import { freezeButton } from "../../components/freezes.js";
import { queueKeys, QueuePage } from "../../components/queue.js";
import { reasonName } from "../../components/reasons.js";
import { isAmong, stateName, statusBadge } from "../../components/requests.js";
import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useGet } from "../../lib/live.js";
import { language } from "../../lib/preferences.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { BulkBar } from "./bulk.js";
import { Handover, handoverBadge } from "./handover.js";
import { Request } from "./request.js";

const t = words({
  title: ["Inbox", "收件箱"],
  pending: ["Waiting", "待审批"],
  delayed: ["Delayed", "待重试"],
  unknown: ["Unknown", "待核实"],
  handovers: ["Hand-overs", "转人工"],
  decided: ["Decided", "已处理"],
  mine: ["My decisions", "我的审批"],
  search: ["Order, person or words", "订单号、姓名或关键词"],
  searchTickets: ["Number, person, words", "工单号、姓名或关键词"],
  state: ["State", "状态"],
  toDecide: ["Mine to decide", "待我审批"],
  closed: ["Closed ones", "已关闭的"],
  handledByMe: ["Taken by me", "由我处理的"],
  voted: ["You approved", "您已批准"],
  task: ["One task: {question}", "同一任务：{question}"],
  select: ["Select the open request", "选择当前申请"],
  mineNone: ["You have decided nothing yet", "您还没有审批过申请"],
  mineAbout: [
    "What you approve, edit, reject or settle stays here, newest first.",
    "您批准、修改、驳回或核实过的申请会保留在这里，最新的排在最前。",
  ],
  pendingNone: ["Nothing is waiting", "没有待审批的申请"],
  pendingAbout: [
    "New requests appear here as they are made, oldest first.",
    "新申请会实时出现在这里，最早的排在最前。",
  ],
  delayedNone: ["Nothing is held up", "没有待重试的操作"],
  delayedAbout: [
    "An approved request waits here while its system is unavailable, and is tried again.",
    "已批准的申请在相关系统不可用时会在这里等待，并自动重试。",
  ],
  unknownNone: ["Every outcome is known", "没有待核实的操作"],
  unknownAbout: [
    "If another system never says how a change ended, a person settles it here.",
    "外部系统未返回执行结果的操作，会在这里等待人工核实。",
  ],
  handoversNone: ["Nobody needs a hand", "没有转人工的对话"],
  handoversAbout: [
    "Questions that an agent could not finish appear here.",
    "智能体无法完成的问题会出现在这里。",
  ],
  decidedNone: ["Nothing has been decided yet", "还没有已处理的申请"],
  decidedAbout: ["Decisions stay here, newest first.", "处理过的申请会保留在这里，最新的排在最前。"],
});

const myVerdict = words({
  voted: ["You approved it, {time}", "您于 {time} 批准"],
  approved: ["You approved it, {time}", "您于 {time} 批准"],
  edited: ["You edited it, {time}", "您于 {time} 修改"],
  rejected: ["You rejected it, {time}", "您于 {time} 驳回"],
  done: ["You found that it happened, {time}", "您于 {time} 确认已生效"],
  failed: ["You found that it did not happen, {time}", "您于 {time} 确认未生效"],
});

const ENDS = ["done", "rejected", "withdrawn", "expired", "failed", "stale"];

export const inboxPage = {
  path: "inbox",
  icon: "inbox",
  title: () => t("title"),
  keys: () => [
    ...queueKeys(),
    ["A", decisionName("approve")],
    ["E", decisionName("edit")],
    ["R", decisionName("reject")],
    ["X", t("select")],
  ],
  async count() {
    const { pending, unknown, handovers } = await get("/inbox");
    return pending + unknown + handovers; // what is delayed needs nobody
  },
  View: Inbox,
};

function Inbox({ route, person }) {
  const { data: counts } = useGet("/inbox", 3);
  const { data: choices } = useGet("/choices");
  const queues = queuesOf(person, choices).map((each) => ({ ...each, count: counts?.[each.name] }));
  const pane = ({ nothing, ...item }) =>
    item.id ? html`<${/^h/i.test(item.id) ? Handover : Request} key=${item.id} ...${item} />` : nothing;
  return html`<${QueuePage} ...${{ route, queues, pane }} title=${t("title")}
    tools=${freezeButton(person)} />`;
}

function queuesOf(person, choices) {
  const offer = (name, values = [], label = String) => ({
    name,
    label: t(name),
    choices: values.map((value) => [value, label(value)]),
  });
  const by = [offer("tool", choices?.tools), offer("agent", choices?.agents)];
  const state = offer("state", ENDS, stateName);

  const requests = (name, fixed, filters) => ({
    ...queue(name),
    search: t("search"),
    filters,
    async load(query) {
      const page = await get("/approvals", { ...fixed, ...query, language: language() });
      // An edit changes a request's id, but not its place in the list or its address.
      const items = page.items.map((item) => ({ ...item, ref: item.id, id: item.id.split(".")[0] }));
      return { ...page, items };
    },
    row: (request) => requestRow(request, person),
  });
  const pending = {
    ...requests("pending", {}, [...by, { name: "mine", label: t("toDecide"), type: "checkbox" }]),
    group: {
      key: (request) => request.trace_id || request.id,
      title: ([{ question, requester }]) => t("task", { question: question || requester.name }),
    },
    bulk: { can: (request) => request.can.approve, Bar: BulkBar },
  };
  return [
    pending,
    requests("delayed", { state: "delayed" }, by),
    requests("unknown", { state: "unknown" }, by),
    handovers(),
    requests("decided", { state: "decided" }, [...by, state]),
    requests("mine", { state: "decided", mine: true }, [...by, state]),
  ];
}

const queue = (name) => ({ name, label: t(name), nothing: [t(`${name}None`), t(`${name}About`)] });

function requestRow(request, person) {
  const { state, votes, requester, summary, my_decision: mine } = request;
  const hasVoted = state === "pending" && isAmong(votes, person);
  return {
    who: requester,
    title: requester.name,
    text: summary,
    tag: html`<span class="row">${hasVoted && badge(t("voted"), "good")}${statusBadge(request)}</span>`,
    note: mine && myVerdict(mine.step, { time: moment(mine.at) }),
  };
}

function handovers() {
  return {
    ...queue("handovers"),
    search: t("searchTickets"),
    filters: [
      { name: "closed", label: t("closed"), type: "checkbox" },
      { name: "mine", label: t("handledByMe"), type: "checkbox" },
    ],
    unfolded: true,
    async load({ closed, ...query }) {
      const page = await get("/handovers", { ...query, state: closed && "closed" });
      return { ...page, items: page.items.map((item) => ({ ...item, id: item.number })) };
    },
    row: (ticket) => ({
      who: ticket.requester,
      title: ticket.requester.name,
      text: ticket.question || ticket.summary,
      tag:
        ticket.taken_by || ticket.closed_by ? handoverBadge(ticket) : badge(reasonName(ticket.reason)),
    }),
  };
}
