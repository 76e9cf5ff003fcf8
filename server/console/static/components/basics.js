// Small parts that every page uses. A tone is "good", "warn", "bad", "info" or "plain".

import { moment, number } from "../lib/format.js";
import { language } from "../lib/preferences.js";
import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { icon, toneIcon } from "./icons.js";

const t = words({
  loading: ["Loading", "加载中"],
  failed: ["This couldn't be loaded", "加载失败"],
  missing: ["Not found, or not yours to see", "内容不存在，或您无权查看"],
  retry: ["Try again", "重试"],
  original: ["In English", "英文原文"],
});

export const countView = (count) => html`<span class="count">${count > 0 && number(count)}</span>`;
export const badge = (text, tone = "plain") => html`<span class="badge ${tone}">${text}</span>`;
export const verbatim = (text) => text && html`<p class="verbatim">${text}</p>`;

/** From a table of `[English, Chinese, tone]`, functions for a state's name, tone and badge. */
export function states(table) {
  const [name, tone] = [words(table), (state) => table[state]?.[2] ?? "plain"];
  return [name, tone, (state) => badge(name(state), tone(state))];
}

/** Words that were written for a model or a log. If they are English, a Chinese page folds them. */
export function quoted(text) {
  if (language() === "en" || !/[a-z]+ [a-z]+/i.test(text ?? "")) return text;
  return html`<details><summary>${t("original")}</summary>${text}</details>`;
}

/** Drops the second click of a double click, as the first may have changed what lies under it. */
export const once = (act) => (event) => (event.detail > 1 ? event.preventDefault() : act?.());

/** `kind` is "primary", "danger", "quiet" or none; `key` is the shortcut to show on it. */
export function button(label, act, { kind = "", glyph, key, disabled } = {}) {
  const state = { disabled, onClick: once(act), "aria-keyshortcuts": key };
  return html`<button type="button" class="button ${kind}" ...${state}>
    ${glyph && icon(glyph)}${label}${key && html`<kbd aria-hidden="true">${key}</kbd>`}
  </button>`;
}

export function iconButton(label, glyph, act) {
  const state = { "aria-label": label, title: label, onClick: () => act() };
  return html`<button type="button" class="button quiet square" ...${state}>${icon(glyph)}</button>`;
}

export function avatar({ user_id, name }) {
  const shade = [...user_id].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % 5;
  const initials = (name || user_id).split(/\s+/, 2).map((word) => [...word][0]);
  return html`<span class="avatar shade-${shade}" aria-hidden="true">
    ${initials.join("").toUpperCase()}
  </span>`;
}

export function notice(tone, heading, ...more) {
  return html`<div class="notice ${tone}">
    ${toneIcon(tone)}<div class="stack gap-2"><strong>${heading}</strong>${more}</div>
  </div>`;
}

export function pageHeader(title, about, controls) {
  return html`<header class="row spread gap-12">
    <div><h1>${title}</h1>${about && html`<p class="muted">${about}</p>`}</div>
    ${controls && html`<div class="row">${controls}</div>`}
  </header>`;
}

export const section = (title, ...body) =>
  html`<section class="section stack gap-8"><h3 class="muted fine">${title}</h3>${body}</section>`;

export function field(label, control, hint) {
  return html`<div class="field stack gap-4">
    <label class="stack gap-4"><span class="fine">${label}</span>${control}</label>
    ${hint && html`<small>${hint}</small>`}
  </div>`;
}

/** Links of which one is current: `{ label, href, current, count }`. */
export function tabs(label, choices) {
  const tab = ({ label, href, current, count }) =>
    html`<a class="bar gap-4" href=${href} aria-current=${current || null}>${label}${countView(count)}</a>`;
  return html`<nav class="tabs bar gap-2 fine" aria-label=${label}>${choices.map(tab)}</nav>`;
}

/** Columns are `{ label, cell(row), numeric }`. On a phone, each row becomes a card. */
export function table(columns, rows) {
  const head = ({ label, numeric }) => html`<th class=${numeric && "numeric"}>${label}</th>`;
  const cells = (row) =>
    columns.map(
      ({ label, cell, numeric }) =>
        html`<td class=${numeric && "numeric"} data-label=${label}>${cell(row)}</td>`,
    );
  return html`<table class="table">
    <thead><tr>${columns.map(head)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr key=${row.id}>${cells(row)}</tr>`)}</tbody>
  </table>`;
}

export function empty(glyph, heading, text, ...more) {
  return html`<div class="empty stack">
    <span class="halo">${icon(glyph)}</span>
    <h2>${heading}</h2>
    ${text && html`<p class="muted">${text}</p>`}${more}
  </div>`;
}

export const loading = () =>
  html`<div class="skeleton stack gap-12" role="progressbar" aria-label=${t("loading")}><i /><i /><i /><//>`;

export function failure(error, retry) {
  if ([403, 404].includes(error.status)) return empty("info", t("missing"), error.message);
  return empty("warning", t("failed"), error.message, retry && button(t("retry"), retry));
}

/** What `draw` makes of the data from `useLive`. Until there is any: that it loads, or why not. */
export function whenLoaded({ data, error, refresh }, draw) {
  return data !== undefined ? draw(data) : error ? failure(error, refresh) : loading();
}

/** Events are `{ tone, title, at, detail }`. */
export function timeline(events) {
  const item = ({ tone = "plain", title, at, detail }) =>
    html`<li class=${tone}>
      <span>${title}</span><small>${at}</small>${detail && html`<div class="muted fine">${detail}</div>`}
    </li>`;
  return html`<ol class="timeline stack gap-16">${events.map(item)}</ol>`;
}

export function quote(who, text, stamp) {
  const about = [who.name !== who.user_id && who.user_id, who.department, moment(stamp)];
  return html`<div class="quote bar gap-12">
    ${avatar(who)}
    <div class="stack gap-4">
      <p><b>${who.name}</b> <small>${about.filter(Boolean).join(" · ")}</small></p>
      ${text && html`<blockquote class="verbatim">${text}</blockquote>`}
    </div>
  </div>`;
}
