// A page of things to work through: tabs and a list, beside the item that is open.

import { useKeys } from "../lib/keys.js";
import { refreshAll } from "../lib/live.js";
import { go, link } from "../lib/route.js";
import { html, useLayoutEffect, useRef } from "../lib/view.js";
import { words } from "../lib/words.js";
import { tabs } from "./basics.js";
import { icon } from "./icons.js";
import { List, nothingIn, useList, useSelection } from "./list.js";

const t = words({
  queues: ["Queues", "队列"],
  next: ["Next item", "下一项"],
  previous: ["Previous item", "上一项"],
  details: ["Details", "详情"],
});

const wide = matchMedia("(width >= 900px)");

export const queueKeys = () => [
  ["J", t("next")],
  ["K", t("previous")],
];

/**
 * queues   `{ name, label, count }`, with what `useList` and `List` take. The search is kept in the
 *          address. `bulk` is optional: `{ can(item), Bar({ items, done }) }` lets items be selected.
 * tools, notices   optional: what stands beside the title, and below the tabs
 * pane({ id, done, nothing, hasSelection })   draws the open item, or `nothing` if there is no
 *          `id`. `done(nextId)` goes on, by default to the next in the list.
 */
export function QueuePage({ route, title, queues, tools, notices, pane }) {
  const {
    id,
    query: { queue: name, ...query },
  } = route;
  const queue = queues.find((each) => each.name === name) ?? queues[0];
  const list = useList(queue, query);
  const selection = useSelection(list, queue.bulk?.can ?? (() => false));
  const selected = queue.bulk ? selection.items : [];
  const items = list.items ?? [];
  const place = items.findIndex((item) => item.id === id);
  const linkTo = (id, { name } = queue, wanted = query) =>
    link(route.page, id, { queue: name !== queues[0].name && name, ...wanted });
  const open = (item) => item && go(linkTo(item.id), { replace: true });

  // A decision takes a while. By its end the list may be newer, or another item may be open.
  const latest = useRef(null);
  useLayoutEffect(() => {
    latest.current = { id, list, linkTo, place: place < 0 ? latest.current?.place : place };
    if (!id && wide.matches) open(items[0]);
  });
  useLayoutEffect(() => () => (latest.current = null), []);

  function done(nextId) {
    const now = latest.current;
    refreshAll();
    if (now?.id !== id) return;
    const rest = now.list.items?.filter((item) => item.id !== id) ?? [];
    now.list.drop(id);
    go(now.linkTo(nextId ?? (rest[now.place] ?? rest[0])?.id));
  }

  const listing = useRef(null);
  useLayoutEffect(() => {
    listing.current.querySelector(".entry[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [id, place >= 0]);
  useKeys({
    j: () => (place === items.length - 1 && list.next ? list.more() : open(items[place + 1])),
    k: () => open(items[Math.max(place - 1, 0)]),
    x: () => place >= 0 && selection.set([items[place]], !selection.has(items[place])),
  });

  const tab = (each) => ({ ...each, href: linkTo("", each, { q: query.q }), current: each === queue });
  const row = (item) => ({ ...queue.row(item), href: linkTo(item.id), open: item.id === id });
  const nothing = list.items?.length === 0 && nothingIn(list, queue.nothing);
  return html`<div class="split ${id ? "opened" : ""}">
    <section class="listing column" ref=${listing}>
      <header class="stack gap-12">
        <div class="row spread"><h1>${title}</h1>${tools}</div>
        ${tabs(t("queues"), queues.map(tab))}${notices}
      </header>
      <${List} ...${{ ...queue, list, selection, row }} key=${queue.name}
        onQuery=${(asked) => go(linkTo("", queue, asked), { replace: true })}>
        ${selected.length > 0 && html`<${queue.bulk.Bar} items=${selected} done=${selection.clear} />`}
      <//>
    </section>
    <section class="pane column" aria-label=${t("details")}>
      ${id && backLink(title, linkTo(""))}
      <div class="item column">${pane({ id, done, nothing, hasSelection: selected.length > 0 })}</div>
    </section>
  </div>`;
}

/** An open item: what scrolls, and the buttons that stay in view below it. */
export function itemView(id, body, actions = []) {
  return html`
    <div key=${id} class="item-body stack scrolls inset" tabindex="0">${body}</div>
    ${actions.some(Boolean) && html`<footer key="actions" class="item-actions row inset">${actions}<//>`}
  `;
}

export const backLink = (label, href) =>
  html`<a class="button quiet back phone" href=${href}>${icon("back")}${label}</a>`;
