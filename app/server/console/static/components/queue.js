// A page of things to work through: tabs and a list, beside the item that is open.

import { fill, h, redraw } from "../lib/dom.js";
import { shortcuts } from "../lib/keys.js";
import { live, successive } from "../lib/live.js";
import { go, link } from "../lib/route.js";
import { words } from "../lib/words.js";
import { avatar, button, empty, failure, loading, tabs } from "./basics.js";
import { icon } from "./icons.js";

const t = words({
  queues: ["Queues", "队列"],
  more: ["Show more", "显示更多"],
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
 * Call it from a page's `open`, with what that was given, and return what it returns.
 *
 * queues      `{ name, label, load(cursor), row(item), nothing }`. `load` gives `{ items, next }`,
 *             each item with an `id`. `row` gives `{ who, title, text, tag }`. `nothing` is the
 *             heading and the text for an empty queue.
 * counts()    optional: the number on each tab, by the queue's name
 * openItem({ root, id, signal, done })   draws one item, and calls `done()` to go on to the next
 */
export function queuePage({ root, route, recount, signal }, { title, queues, counts, openItem }) {
  const [tabBar, list, pane] = [
    h("div"),
    h("div"),
    h("section.pane", { "aria-label": t("details") }),
  ];
  const split = h(
    "div.split",
    h("section.listing", h("header", h("h1", title), tabBar), list),
    pane,
  );
  const [nextQueue, nextItem] = [successive(signal), successive(signal)];
  let queue, openId, loaded, pages, refresh;

  const linkTo = (id, { name } = queue) =>
    link(route.page, id, { queue: name !== queues[0].name && name });
  const place = () => loaded?.items.findIndex((item) => item.id === openId) ?? -1;

  function follow({ id, query }) {
    const wanted = queues.find((each) => each.name === query.queue) ?? queues[0];
    if (wanted !== queue) watch(wanted);
    if (id !== openId) open(id);
    draw();
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  function watch(wanted) {
    [queue, loaded, pages] = [wanted, null, 1];
    redraw(list, null, loading);
    refresh = live({
      load: () => Promise.all([loadPages(wanted, pages), counts?.()]),
      show([found, numbers]) {
        loaded = { ...found, numbers };
        draw();
      },
      fail: (error) => loaded || redraw(list, error.message, () => failure(error, refresh)),
      signal: nextQueue(),
    });
  }

  function open(id) {
    const itemSignal = nextItem();
    const item = h("div.item");
    openId = id;
    split.classList.toggle("opened", Boolean(id));
    fill(pane, id && [backLink(title, linkTo("")), item]);
    if (id)
      openItem({ root: item, id, signal: itemSignal, done: () => itemSignal.aborted || moveOn() });
  }

  function moveOn() {
    const at = place();
    const rest = loaded?.items.filter((item) => item.id !== openId) ?? [];
    if (loaded) loaded.items = rest;
    go(linkTo((rest[at] ?? rest[0])?.id));
    refresh();
    recount();
  }

  function step(by) {
    const item = loaded?.items[Math.max(place() + by, 0)];
    if (item) go(linkTo(item.id), { replace: true });
  }

  function draw() {
    const tab = (each) => ({
      label: each.label,
      href: linkTo("", each),
      current: each === queue,
      count: loaded?.numbers?.[each.name],
    });
    redraw(tabBar, queues.map(tab), () => tabs(t("queues"), queues.map(tab)));
    if (!loaded) return;
    const { items, next } = loaded;
    const rows = items.map((item) => entry(queue.row(item), linkTo(item.id), item.id === openId));
    const showMore = () => (pages++, refresh());
    redraw(list, [queue.name, next, rows.map((row) => row.outerHTML)], () => [
      rows.length ? h("ul.entries", rows) : h("div.phone", empty("done", ...queue.nothing)),
      next && h("div.more", button(t("more"), showMore, { kind: "quiet" })),
    ]);
    if (openId) return;
    if (!items.length) fill(pane, empty("done", ...queue.nothing));
    else if (wide.matches) go(linkTo(items[0].id), { replace: true });
  }

  root.append(split);
  shortcuts({ j: () => step(1), k: () => step(-1) }, signal);
  follow(route);
  return follow;
}

/** An open item: what scrolls, and the buttons that stay in view below it. */
export function itemView(body, actions = []) {
  const shown = actions.filter(Boolean);
  return [
    h("div.item-body.stack", { tabindex: 0, "data-key": "body" }, body),
    shown.length > 0 && h("footer.item-actions", shown),
  ];
}

export function backLink(label, href) {
  return h("a.button.quiet.back.phone", { href }, icon("back"), label);
}

function entry({ who, title, text, tag }, href, isCurrent) {
  return h(
    "li",
    h(
      "a.entry",
      { href, "aria-current": isCurrent && "true", "data-key": href },
      who && avatar(who),
      h("div", h("div.row", h("b.clipped", title), tag), h("p", text)),
    ),
  );
}

async function loadPages(queue, count) {
  const items = [];
  let next;
  do {
    const page = await queue.load(next);
    items.push(...page.items);
    next = page.next;
  } while (next && --count);
  return { items, next };
}
