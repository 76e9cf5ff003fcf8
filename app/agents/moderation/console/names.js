// Names for moderation's codes.

import { badge } from "../../components/basics.js";
import { words } from "../../lib/words.js";

export const name = words({
  post: ["Post", "帖子"],
  comment: ["Comment", "评论"],
  message: ["Message", "私信"],
  product: ["Product", "商品"],

  confirm: ["Held", "已暂扣"],
  review: ["In doubt", "存疑"],
  audit: ["Spot check", "抽检"],
  escalated: ["Overdue", "已超时"],

  approve: ["Approve", "通过"],
  remove: ["Remove", "删除"],
  penalise: ["Remove and penalise", "删除并处罚"],
});

const TONES = { confirm: "bad", review: "warn", audit: "info" };

export const DECISIONS = { approve: "A", remove: "R", penalise: "P" };

export const ticketBadges = ({ kind, escalated }) => [
  escalated && badge(name("escalated"), "bad"),
  badge(name(kind), TONES[kind]),
];
