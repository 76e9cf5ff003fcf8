import { badge } from "../../components/basics.js";
import { decisionName } from "../../components/decisions.js";
import { queueKeys, queuePage } from "../../components/queue.js";
import { reasonName } from "../../components/reasons.js";
import { statusBadge } from "../../components/requests.js";
import { get } from "../../lib/api.js";
import { language } from "../../lib/preferences.js";
import { words } from "../../lib/words.js";
import { openHandover } from "./handover.js";
import { openRequest } from "./request.js";

const t = words({
  title: ["Inbox", "收件箱"],
  pending: ["Waiting", "待审批"],
  delayed: ["Delayed", "待重试"],
  unknown: ["Unknown", "待核实"],
  handovers: ["Hand-overs", "转人工"],
  decided: ["Decided", "已处理"],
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
  decidedAbout: [
    "Decisions stay here, newest first.",
    "处理过的申请会保留在这里，最新的排在最前。",
  ],
});

const counts = () => get("/inbox");

export const inboxPage = {
  path: "inbox",
  icon: "inbox",
  title: () => t("title"),
  keys: () => [
    ...queueKeys(),
    ["A", decisionName("approve")],
    ["E", decisionName("edit")],
    ["R", decisionName("reject")],
  ],
  async count() {
    const { pending, unknown, handovers } = await counts();
    return pending + unknown + handovers; // what is delayed needs nobody
  },

  open(page) {
    return queuePage(page, {
      title: t("title"),
      queues: [...["pending", "delayed", "unknown"].map(requests), handovers(), requests("decided")],
      counts,
      openItem: (item) => (/^h/i.test(item.id) ? openHandover : openRequest)(item),
    });
  },
};

function queue(name, load, row) {
  return { name, label: t(name), nothing: [t(`${name}None`), t(`${name}About`)], load, row };
}

function requests(state) {
  async function load(query) {
    const page = await get("/approvals", { state, ...query, language: language() });
    // An edit changes a request's id, but not its place in the list or its address.
    return { ...page, items: page.items.map((item) => ({ ...item, id: item.id.split(".")[0] })) };
  }
  const row = (request) => ({
    who: request.requester,
    title: request.requester.name,
    text: request.summary,
    tag: statusBadge(request),
  });
  return queue(state, load, row);
}

function handovers() {
  async function load(query) {
    const page = await get("/handovers", query);
    return { ...page, items: page.items.map((item) => ({ ...item, id: item.number })) };
  }
  const row = ({ requester, question, summary, reason }) => ({
    who: requester,
    title: requester.name,
    text: question || summary,
    tag: badge(reasonName(reason)),
  });
  return queue("handovers", load, row);
}
