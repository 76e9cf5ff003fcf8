// The things that a conversation is made of.

import { button, notice, verbatim } from "../../components/basics.js";
import { changesView, dataView, sentView } from "../../components/data.js";
import { approve, decisionName, withdraw } from "../../components/decisions.js";
import { icon, logo } from "../../components/icons.js";
import { planView } from "../../components/plan.js";
import { reasonName } from "../../components/reasons.js";
import * as requests from "../../components/requests.js";
import { refreshAll } from "../../lib/live.js";
import { link } from "../../lib/route.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { figure } from "./figure.js";
import { findingView } from "./findings.js";
import { markdown } from "./markdown.js";

const t = words({
  waiting: ["Waiting for approval", "等待审批"],
  confirming: ["Waiting for your confirmation", "等待您确认"],
  receipt: ["Receipt: {state}", "回执：{state}"],
  askedIn: ["You asked: {question}", "您的提问：{question}"],
  found: ["What I found", "已查到的信息"],
  passedOn: ["I have passed this to a person. ", "已转人工处理。"],
  leftOut: ["Left out", "已略去"],
  details: ["See the request", "查看申请"],
  ticket: ["See hand-over {id}", "查看转人工工单 {id}"],
  closed: ["{name} closed hand-over {id}", "{name} 已处理转人工工单 {id}"],
  traced: ["Each underlined figure has a source", "带下划线的数字均可查看来源"],
});

export const said = (text) => html`<p class="said verbatim">${text}</p>`;
export const reply = (...body) =>
  html`<div class="reply stack gap-12">${logo()}<div class="stack gap-4">${body}</div></div>`;

const aside = (...about) => html`<div class="aside">${notice(...about)}</div>`;
const inbox = (id, label) => html`<a href=${link("inbox", id)}>${label}</a>`;

export function entriesView({ entries, results }) {
  const { askedIn, overtaken } = acrossTurns(entries);
  const requestLine = ({ id, summary, state }) =>
    html`<p class="aside bar">${requests.stateBadge(state)}${inbox(id, summary)}</p>`;
  return entries.map(
    (entry) =>
      html`<div key=${entry.id} class="stack gap-8">
        ${entryView(entry, results, askedIn.get(entry))}${overtaken.get(entry)?.map(requestLine)}
      </div>`,
  );
}

/**
 * A request may end after later questions. Then its own question shows how it stands
 * (`overtaken`), and its receipt quotes that question (`askedIn`).
 */
function acrossTurns(entries) {
  const [askedIn, overtaken] = [new Map(), new Map()];
  const idOf = (ref) => ref.split(".")[0];
  let last, open;
  const questions = new Map();
  for (const entry of entries) {
    if (entry.kind === "question") {
      if (open?.length) overtaken.set(last, open);
      [last, open] = [entry, entry.requests];
      for (const { id } of open) questions.set(idOf(id), entry);
    } else if (entry.kind === "receipt") {
      const question = questions.get(idOf(entry.request));
      if (question === last) open = open?.filter(({ id }) => idOf(id) !== idOf(entry.request));
      else if (question) askedIn.set(entry, question.text);
    }
  }
  return { askedIn, overtaken };
}

function entryView(entry, results, asked) {
  const { kind, text, state, request, ticket } = entry;
  switch (kind) {
    case "question":
      return said(text);
    case "answer":
      return answer(entry, results);
    case "receipt":
      return aside(
        requests.toneOf(state),
        t("receipt", { state: requests.stateName(state) }),
        asked && html`<p class="clipped muted">${t("askedIn", { question: asked })}</p>`,
        verbatim(text),
        html`<p>${inbox(request, t("details"))}</p>`,
      );
    case "summary":
      return html`<p class="aside verbatim muted">${text}</p>`;
    case "notice":
      return aside("warn", t("leftOut"), verbatim(text));
    case "closing":
      return aside("info", t("closed", { id: ticket, name: entry.closed_by.name }), verbatim(text));
    default:
      return fallback(entry);
  }
}

function fallback({ stop_reason: reason, why, findings, ticket }) {
  const handedOver =
    ticket && html`<p>${t("passedOn")}${inbox(ticket, t("ticket", { id: ticket }))}</p>`;
  const found = findings.map(findingView);
  return html`
    ${aside(reason === "cancelled" ? "plain" : "warn", reasonName(reason), verbatim(why), handedOver)}
    ${found.length > 0 && html`<div class="aside findings stack gap-8"><h2>${t("found")}</h2>${found}</div>`}
  `;
}

export function pendingCard(request) {
  const { id, can, state, summary, changes } = request;
  const isWaiting = state === "pending";
  const act = (name, ask, look) =>
    button(decisionName(name), () => ask(request).then(refreshAll), look);
  return html`<section key=${id} class="card pending aside stack gap-12">
    <div class="row spread">
      <small>${isWaiting && t(can.decide ? "confirming" : "waiting")}</small>${requests.statusBadge(request)}
    </div>
    <h2>${summary}</h2>
    ${changesView(changes)}${planView(request)}
    ${can.decide && [sentView(request), requests.destinationView(request)]}
    ${isWaiting && html`${requests.whyView(request)}<small>${requests.needsText(request)}</small>`}
    <div class="row">
      ${can.decide && act("confirm", approve, { kind: "primary", glyph: "check", disabled: !can.approve })}
      ${can.withdraw && act("withdraw", withdraw)}
      <a class="button quiet" href=${link("inbox", id)}>${t("details")}</a>
    </div>
  </section>`;
}

function answer({ text, figures, output }, results) {
  const traced = (written, each) => figure(written, each, results[each.call_id]);
  return reply(
    output ? html`<div class="card">${dataView(output)}</div>` : markdown(text, figures, traced),
    figures.length > 0 && html`<small class="bar gap-4">${icon("shield")}${t("traced")}</small>`,
  );
}
