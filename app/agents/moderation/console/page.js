import { queuePage } from "../../components/queue.js";
import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { words } from "../../lib/words.js";
import { DECISIONS, name, ticketBadges } from "./names.js";
import { openTicket } from "./ticket.js";

const t = words({
  title: ["Moderation", "内容审核"],
  waiting: ["Waiting", "待审核"],
  none: ["Nothing is waiting", "没有待审核的内容"],
  about: [
    "Content that is held or in doubt appears here, unless another moderator has it open.",
    "被暂扣或存疑的内容会出现在这里，其他审核员正在处理的除外。",
  ],
  row: ["{scene} · risk {risk}", "{scene} · 风险 {risk}"],
  noText: ["Images only", "仅图片"],
});

const count = async () => (await get("/moderation/queue", { limit: 1 })).waiting;

export const moderationPage = {
  path: "moderation",
  icon: "shield",
  title: () => t("title"),
  visible: ({ roles }) => roles.includes("moderator"),
  keys: () => Object.entries(DECISIONS).map(([decision, key]) => [key, name(decision)]),
  count,

  open(page) {
    const queue = {
      name: "waiting",
      label: t("waiting"),
      nothing: [t("none"), t("about")],
      async load() {
        const found = await get("/moderation/queue");
        return { items: found.items.map((item) => ({ ...item, id: item.number })) };
      },
      row: (ticket) => ({
        title: t("row", { scene: name(ticket.scene), risk: ticket.risk_score }),
        text: ticket.excerpt || t("noText"),
        tag: h("span.row", ticketBadges(ticket)),
      }),
    };
    return queuePage(page, {
      title: t("title"),
      queues: [queue],
      counts: async () => ({ waiting: await count() }),
      openItem: (item) => openTicket({ ...item, person: page.person }),
    });
  },
};
