// What a moderator decides by: the item with its hits marked, the advice, and the author's record.

import { notice, section, timeline } from "../../components/basics.js";
import { apiUrl } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { moment, number } from "../../lib/format.js";
import { link } from "../../lib/route.js";
import { oversees } from "../../lib/session.js";
import { words } from "../../lib/words.js";
import { name, ticketBadges } from "./names.js";

const t = words({
  by: ["{scene} by {author}", "{author} 的{scene}"],
  held: ["Hidden until you decide", "处理前不会展示"],
  live: ["Live now", "展示中"],
  image: ["Image {place}", "图片 {place}"],
  notKept: ["Image {place} was not fetched", "图片 {place} 未能获取"],
  advice: ["Advice", "审核建议"],
  rules: ["the rules", "规则"],
  scorer: ["the scorer", "评分器"],
  agent: ["the agent", "智能体"],
  fallback: ["the rules, as the agent failed", "规则（智能体未能完成）"],
  from: ["{action}: risk {risk}, from {layer}", "{action}：风险 {risk}，来自{layer}"],
  publish: ["Publish", "建议通过"],
  remove: ["Remove", "建议删除"],
  penalise: ["Remove and penalise", "建议删除并处罚"],
  unsure: ["Unsure", "无法确定"],
  turn: ["Open the agent's timeline", "查看智能体时间线"],
  complaints: ["Complaints: {count}", "举报：{count} 人"],
  history: ["The author's history", "作者历史"],
  noAuthor: ["The item names no author.", "该内容未提供作者。"],
  other_items: ["Other items", "其他内容"],
  violations: ["Removed", "被删除"],
  penalties: ["Penalties", "被处罚"],
  complained: ["Complaints", "被举报"],
  wasRemoved: ["Removed", "已删除"],
  wasPenalised: ["Removed, with a penalty", "已删除并处罚"],
});

const TONES = { PASS: "good", REVIEW: "warn", REJECT: "bad" };

export function evidence(ticket, person) {
  const { content_id, author_id, complaints, complaint_reasons } = ticket;
  const scene = name(ticket.scene);
  const about = [content_id, ticket.category, moment(ticket.posted_at), t(ticket.state)];
  return [
    h(
      "header",
      h("div.row", ticketBadges(ticket), h("code.muted", ticket.number)),
      h("h2", author_id ? t("by", { scene, author: author_id }) : scene),
      h("p.muted", about.filter(Boolean).join(" · ")),
    ),
    ticket.text && h("blockquote.posted.verbatim", marked(ticket.text, ticket.hits)),
    ticket.images.length > 0 && h("div.pictures", ticket.images.map(picture(content_id))),
    ticket.advice && section(t("advice"), advice(ticket, person)),
    complaints > 0 && section(t("complaints", { count: complaints }), bullets(complaint_reasons)),
    section(t("history"), author_id ? record(ticket) : h("p.muted", t("noAuthor"))),
  ];
}

/** Hits count code points, where a string's own indexes count half of an emoji. */
function marked(text, hits) {
  const letters = [...text];
  const edges = new Set([0, letters.length, ...hits.flatMap(({ start, end }) => [start, end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const piece = letters.slice(cuts[at], end).join("");
    const rules = hits.filter((hit) => hit.start < end && end <= hit.end).map((hit) => hit.rule_id);
    return rules.length ? h("mark.bad", { title: rules.join(", ") }, piece) : piece;
  });
}

const picture = (contentId) => (image) => {
  if (!image.kept) return notice("warn", t("notKept", image), h("p.verbatim", image.address));
  const src = apiUrl(`/moderation/content/${encodeURIComponent(contentId)}/images/${image.place}`);
  return h("a", { href: src, target: "_blank" }, h("img", { src, alt: t("image", image) }));
};

function advice({ advice, request, trace_id }, person) {
  const heading = t("from", {
    action: t(advice.status === "REVIEW" ? "unsure" : advice.suggested_action),
    risk: advice.risk_score,
    layer: t(advice.decided_by),
  });
  return [
    notice(TONES[advice.status], heading, bullets([request, ...advice.reasons].filter(Boolean))),
    trace_id && oversees(person) && h("div", h("a", { href: link("audit", trace_id) }, t("turn"))),
  ];
}

function record({ history, violations }) {
  const figure = ([key, count]) =>
    h("div", h("dt", t(key === "complaints" ? "complained" : key)), h("dd", number(count)));
  const event = ({ text, decision, decided_at }) => ({
    tone: "bad",
    title: t(decision === "penalise" ? "wasPenalised" : "wasRemoved"),
    at: moment(decided_at),
    detail: h("p.verbatim.muted", text),
  });
  return [
    h("dl.data", Object.entries(history).map(figure)),
    violations.length > 0 && timeline(violations.map(event)),
  ];
}

function bullets(lines) {
  const item = (line) => h("li", line);
  return lines.length > 0 && h("ul.reasons", lines.map(item));
}
