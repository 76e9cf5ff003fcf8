// Deciding many requests at once: what they add up to, one question, and an outcome for each.

import { badge, button, notice } from "../../components/basics.js";
import { fieldName, sentView } from "../../components/data.js";
import * as decisions from "../../components/decisions.js";
import { confirmWith, tell } from "../../components/dialog.js";
import { doubtsView } from "../../components/origins.js";
import { destinationView, stateBadge } from "../../components/requests.js";
import { number } from "../../lib/format.js";
import { useKeys } from "../../lib/keys.js";
import { refreshAll } from "../../lib/live.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";

const t = words({
  selected: ["{count} selected", "已选 {count} 项"],
  approve: ["Approve {count}", "批准 {count} 项"],
  reject: ["Reject {count}", "驳回 {count} 项"],
  approveAll: ["Approve the selected requests?", "批准所选申请？"],
  rejectAll: ["Reject the selected requests?", "驳回所选申请？"],
  outcomes: ["{recorded} of {count} decisions recorded", "共 {count} 项，已记录 {recorded} 项"],
  refused: ["Not recorded", "未记录"],
  followed: [
    "Asked for later in the same conversation: {summary}",
    "同一对话中随后又申请了：{summary}",
  ],
  someFollowed: [
    "A later request may be meant to replace {count} of these",
    "其中 {count} 项之后另有申请，可能意在取代它",
  ],
});

const AT_ONCE = 50; // so that each call ends well before a proxy gives up on it
const DECIMAL = /^-?\d+(\.\d+)?$/;
const ADDS_UP = /(^|_)(amount|cents|cost|count|days|fee|hours|price|quantity|refund|total)(_|$)/i;

/** `done()` is called once a decision has been sent. */
export function BulkBar({ items, done }) {
  const count = number(items.length);
  const ask = (verb) => () => decideAll(items, verb, done);
  useKeys({ a: ask("approve"), r: ask("reject") });
  return html`
    <b>${t("selected", { count })}</b>
    ${sumsView(items)}
    <div class="row">
      ${button(t("approve", { count }), ask("approve"), { kind: "primary", glyph: "check", key: "A" })}
      ${button(t("reject", { count }), ask("reject"), { glyph: "close", key: "R" })}
    </div>
  `;
}

async function decideAll(requests, verb, done) {
  const isRejection = verb === "reject";
  const outcomes = [];

  // After a fault, pressing again goes on from the first request that has no outcome.
  async function submit({ note: reason }) {
    while (outcomes.length < requests.length) {
      const some = requests.slice(outcomes.length, outcomes.length + AT_ONCE);
      const body = { ids: some.map((each) => each.ref), reason };
      const { items } = await decisions.postDecision(`/approvals/${verb}`, body);
      outcomes.push(...items.map((item, place) => outcomeOf(some[place], item, verb)));
    }
  }
  await confirmWith({
    title: t(`${verb}All`),
    body: [sumsView(requests), summariesView(requests)],
    note: isRejection && decisions.reasonFor(requests[0].ref),
    label: t(verb, { count: number(requests.length) }),
    kind: isRejection ? "danger" : "primary",
    submit,
  });
  if (!outcomes.length) return;
  done();
  refreshAll();
  showOutcomes(outcomes, requests.length);
}

/** Those that a later request may replace come first. */
function summariesView(requests) {
  const { followed = [], rest = [] } = Object.groupBy(requests, (each) =>
    each.followed_by ? "followed" : "rest",
  );
  const line = (each) =>
    html`<li class="stack gap-2">
      ${each.requester.name} · ${each.summary}${sentView(each)}${destinationView(each)}
      ${each.followed_by && html`<b>${t("followed", each.followed_by)}</b>`}
      ${doubtsView(each)}
    </li>`;
  return html`
    ${followed.length > 0 && notice("warn", t("someFollowed", { count: number(followed.length) }))}
    <ul class="outcomes" tabindex="0">${[...followed, ...rest].map(line)}</ul>
  `;
}

function outcomeOf(before, { ok, message, request: now }, verb) {
  if (ok || (now && decisions.wasRecorded({ id: before.ref }, now, verb))) {
    const isAsAsked = ["done", "pending", verb === "reject" && "rejected"].includes(now.state);
    return { rank: isAsAsked ? 2 : 1, tag: stateBadge(now.state), text: now.receipt };
  }
  const why = now ? decisions.lostRace(now) : message;
  return { rank: 0, tag: badge(t("refused"), "warn"), text: html`<b>${before.summary}</b> ${why}` };
}

/** Whatever did not go as asked comes first. */
function showOutcomes(outcomes, count) {
  const recorded = outcomes.filter(({ rank }) => rank > 0).length;
  const lines = outcomes
    .toSorted((one, other) => one.rank - other.rank)
    .map(({ tag, text }) => html`<li class="stack gap-2">${tag}<p>${text}</p></li>`);
  tell(t("outcomes", { recorded, count }), html`<ul class="outcomes" tabindex="0">${lines}</ul>`);
}

/** For each tool and currency: how many, and the sum of each fact that is a quantity. */
function sumsView(requests) {
  const kinds = Map.groupBy(requests, ({ tool, facts }) => `${tool} ${facts.currency ?? ""}`);
  const line = (some) => {
    const [{ tool, facts }] = some;
    const sums = [...new Set(some.flatMap((each) => Object.keys(each.facts)))]
      .filter((name) => ADDS_UP.test(name))
      .map((name) => [name, some.map((each) => String(each.facts[name] ?? 0))])
      .filter(([, values]) => values.every((value) => DECIMAL.test(value)))
      .map(([name, values]) => html` · <span>${fieldName(name)} ${sum(values)}</span>`);
    const currency = facts.currency && ` (${facts.currency})`;
    return html`<li>${some.length} × <code>${tool}</code>${currency}${sums}</li>`;
  };
  return html`<ul class="sums">${[...kinds.values()].map(line)}</ul>`;
}

/** Exact, as money must be: the decimals are added as whole numbers. */
function sum(decimals) {
  const parts = decimals.map((each) => each.split("."));
  const places = Math.max(...parts.map(([, fraction = ""]) => fraction.length));
  const scaled = parts.map(([whole, fraction = ""]) => BigInt(whole + fraction.padEnd(places, "0")));
  const total = `${scaled.reduce((one, other) => one + other)}e-${places}`;
  return new Intl.NumberFormat("en", { minimumFractionDigits: Math.min(places, 20) }).format(total);
}
