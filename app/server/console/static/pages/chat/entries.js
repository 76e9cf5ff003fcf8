// The things that a conversation is made of.

import { button, notice } from "../../components/basics.js";
import { changesView, dataView } from "../../components/data.js";
import { approve, decisionName, withdraw } from "../../components/decisions.js";
import { icon } from "../../components/icons.js";
import { reasonName } from "../../components/reasons.js";
import { needsText, stateName, statusBadge, toneOf } from "../../components/requests.js";
import { h } from "../../lib/dom.js";
import { link } from "../../lib/route.js";
import { words } from "../../lib/words.js";
import { figure } from "./figure.js";

const t = words({
  waiting: ["Waiting for approval", "等待审批"],
  confirming: ["Waiting for your confirmation", "等待您确认"],
  receipt: ["Receipt: {state}", "回执：{state}"],
  summary: ["In all", "汇总"],
  leftOut: ["Left out", "已略去"],
  details: ["See the request", "查看申请"],
  ticket: ["See hand-over {id}", "查看转人工工单 {id}"],
  closed: ["{name} closed hand-over {id}", "{name} 已处理转人工工单 {id}"],
  traced: ["Each underlined figure has a source", "带下划线的数字均可查看来源"],
});

export const said = (text) => h("p.said.verbatim", text);

/** An answer that is still arriving. `add` appends a piece of it. */
export function growingAnswer() {
  const text = h("p.verbatim");
  const element = h("div.reply", { hidden: true }, h("img", { src: "icon.svg", alt: "" }), text);
  function add(piece) {
    element.hidden = false;
    text.append(piece);
  }
  return { element, add };
}

export function entryView(entry, results) {
  const { kind, text, state, request, ticket } = entry;
  if (kind === "question") return said(text);
  if (kind === "answer") return answer(entry, results);
  const aside = (tone, heading, more) =>
    h("div.aside", notice(tone, heading, text && h("p.verbatim", text), more && h("p", more)));
  if (kind === "receipt")
    return aside(
      toneOf(state),
      t("receipt", { state: stateName(state) }),
      inbox(request, t("details")),
    );
  if (kind === "summary") return aside("info", t("summary"));
  if (kind === "notice") return aside("warn", t("leftOut"));
  if (kind === "closing")
    return aside("info", t("closed", { id: ticket, name: entry.closed_by.name }));
  return aside(
    "warn",
    reasonName(entry.stop_reason),
    ticket && inbox(ticket, t("ticket", { id: ticket })),
  );
}

export function pendingCard(request, onChange) {
  const { can, state } = request;
  const act = (name, ask, look) =>
    button(decisionName(name), () => ask(request).then(onChange), look);
  return h(
    "section.card.pending.aside",
    h(
      "div.row",
      h("small", state === "pending" && t(can.approve ? "confirming" : "waiting")),
      statusBadge(request),
    ),
    h("h2", request.summary),
    changesView(request.changes),
    state === "pending" && h("small", needsText(request)),
    h(
      "div.row",
      can.approve && act("confirm", approve, { kind: "primary", glyph: "check" }),
      can.withdraw && act("withdraw", withdraw),
      h("a.button.quiet", { href: link("inbox", request.id) }, t("details")),
    ),
  );
}

function inbox(id, label) {
  return h("a", { href: link("inbox", id) }, label);
}

function answer({ text, figures, output }, results) {
  const letters = [...text]; // the server counts code points, where a string counts UTF-16 units
  const between = (start, end) => letters.slice(start, end).join("");
  const pieces = figures.map((each, place) => [
    between(figures[place - 1]?.end ?? 0, each.start),
    figure(between(each.start, each.end), each, results[each.call_id]),
  ]);
  return h(
    "div.reply",
    h("img", { src: "icon.svg", alt: "" }),
    h(
      "div",
      output
        ? h("div.card", dataView(output))
        : h("p.verbatim", pieces, between(figures.at(-1)?.end ?? 0)),
      figures.length > 0 && h("small", icon("shield"), t("traced")),
    ),
  );
}
