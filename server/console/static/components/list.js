// The one list: search, filters, a true count, paging and selection, all done by the server.

import { number } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { html, useLayoutEffect, useState } from "../lib/view.js";
import { words } from "../lib/words.js";
import { avatar, button, empty, table, whenLoaded } from "./basics.js";
import { Filters } from "./filters.js";

const t = words({
  more: ["Show more", "显示更多"],
  all: ["{total} in all", "共 {total} 条"],
  some: ["{shown} of {total}", "已显示 {shown} 条，共 {total} 条"],
  clear: ["Clear search", "清除条件"],
  noMatch: ["Nothing matches", "没有符合条件的结果"],
  noMatchAbout: ["Try fewer words or filters.", "请减少关键词或筛选条件。"],
  select: ["Select {what}", "选择 {what}"],
  selectAll: ["Select all shown", "全选已显示的"],
  outOfView: ["Selected, and not in this list: {count}", "另有 {count} 项已选，但不在当前列表中"],
});

/**
 * The `items` that a query finds, kept up to date.
 *
 * load(query)   gives a `Listing` of api/common.py, each item with an `id`. Pass `query` on whole:
 *               it has `q`, the filters, and `cursor`, `limit` and `counted`.
 * group         optional: `{ key(item), title(items) }` keeps the items of one key together
 * name, seconds   optional: which list this is, if `load` can change; how often to ask (0 for never)
 */
export function useList({ load, group, name, seconds }, asked) {
  const query = Object.fromEntries(
    Object.entries(asked)
      .filter(([, value]) => value)
      .sort(),
  );
  const key = JSON.stringify([name, query]);
  const [paged, setPaged] = useState({});
  const pages = paged.key === key ? paged.pages : 1;
  const found = useLive(() => loadPages(load, query, pages), key, { seconds });
  const { items: loaded, next } = found.data ?? {};
  // Counting reads every match, so the rows don't wait for it.
  const count = () => load({ ...query, limit: 1, counted: true });
  const counted = useLive(count, key, { seconds, paused: !next });
  const groups = loaded && [...Map.groupBy(loaded, group?.key ?? ((item) => item.id)).values()];
  return {
    ...{ key, query, found, groups, next },
    items: groups?.flat(),
    total: next ? counted.data?.total : loaded?.length,
    isSearch: Object.keys(query).length > 0,
    more: () => (setPaged({ key, pages: pages + 1 }), found.refresh()),
    /** Takes out an item that is dealt with, without waiting for the server to say so. */
    drop: (id) => found.refresh(loaded && { next, items: loaded.filter((item) => item.id !== id) }),
  };
}

/** An item comes once, even if the server lists it twice or it has moved to the next page. */
async function loadPages(load, query, count) {
  const items = new Map();
  let next;
  do {
    const page = await load({ ...query, cursor: next });
    for (const item of page.items) if (!items.has(item.id)) items.set(item.id, item);
    next = page.next;
  } while (next && --count);
  return { items: [...items.values()], next };
}

/** What is selected among the items for which `can` holds. A search keeps it; a change ends it. */
export function useSelection(list, can) {
  const [picked, setPicked] = useState([]);
  const listed = new Map(list.items?.map((item) => [item.id, item]));
  const standing = picked.filter(({ item, key }) => {
    if (listed.has(item.id)) return JSON.stringify(listed.get(item.id)) === JSON.stringify(item);
    // Another search may be hiding it. If not, it has left the queue.
    return !list.items || (key !== list.key && (list.isSearch || list.next));
  });
  useLayoutEffect(() => void (standing.length < picked.length && setPicked(standing)));

  const items = standing.map(({ item }) => item);
  function set(some, isOn) {
    const others = standing.filter(({ item }) => !some.some(({ id }) => id === item.id));
    const added = isOn ? some.filter(can).map((item) => ({ item, key: list.key })) : [];
    setPicked([...others, ...added]);
  }
  return {
    ...{ items, can, set },
    outOfView: list.items ? items.filter(({ id }) => !listed.has(id)).length : 0,
    has: ({ id }) => items.some((item) => item.id === id),
    clear: () => setPicked([]),
  };
}

export const nothingIn = (list, nothing) =>
  list.isSearch ? empty("info", t("noMatch"), t("noMatchAbout")) : empty("done", ...nothing);

/**
 * list, selection   from `useList`, and optionally `useSelection`
 * row(item)     what `entry` takes. Or give `columns`, as `table` takes them.
 * nothing       the heading and the text for an empty list
 * search        optional: the search box's placeholder
 * filters       optional: `{ name, label }`, with a `type` ("date", "checkbox") or with `choices`,
 *               which are `[value, label]` pairs. `unfolded` shows them at once.
 * onQuery(query)   the person has searched: put the query in the address
 * children      what can be done with the selection
 */
export function List({ list, selection, row, columns, group, nothing, children, ...form }) {
  const { items = [], groups, next, total } = list;

  function checkbox(some, name, text) {
    const open = selection ? some.filter(selection.can) : [];
    if (!open.length) return null;
    return html`<label class="check bar">
      <input type="checkbox" aria-label=${name} checked=${open.every(selection.has)}
        onChange=${({ target }) => selection.set(open, target.checked)} />
      ${text}
    </label>`;
  }

  function line(item) {
    const shown = row(item);
    const name = t("select", { what: `${shown.title} ${shown.text}` });
    return html`<li key=${item.id}>${checkbox([item], name)}${entry(shown)}</li>`;
  }

  function together(some) {
    if (some.length === 1) return line(some[0]);
    const title = group.title(some);
    return html`<li key=${group.key(some[0])} class="entry-group">
      <div class="bar fine">
        ${checkbox(some, t("select", { what: title }))}<b class="clipped" title=${title}>${title}</b>
      </div>
      <ul>${some.map(line)}</ul>
    </li>`;
  }

  function rows() {
    if (!items.length) return html`<div class="nothing-found">${nothingIn(list, nothing)}</div>`;
    if (columns) return html`<div class="card">${table(columns, items)}</div>`;
    return html`<ul class="entries">${groups.map(together)}</ul>`;
  }

  const counts = { shown: number(items.length), total: number(total) };
  return html`<div class="list column">
    <${Filters} ...${form} query=${list.query} />
    <div class="list-status bar spread muted fine">
      ${checkbox(items, t("selectAll"), t("selectAll"))}
      <span role="status">${total > 0 && t(next ? "some" : "all", counts)}</span>
      ${list.isSearch && button(t("clear"), () => form.onQuery({}), { kind: "quiet" })}
    </div>
    <div class="scrolls">
      ${whenLoaded(list.found, rows)}
      ${next && html`<div class="more">${button(t("more"), list.more, { kind: "quiet" })}</div>`}
    </div>
    <div class="list-bulk stack gap-8">
      ${
        selection?.outOfView > 0 &&
        html`<small>${t("outOfView", { count: number(selection.outOfView) })}</small>`
      }
      ${children}
    </div>
  </div>`;
}

/** A row that is a link. `who` gives it an avatar, and `open` marks it as the one on show. */
function entry({ href, open, who, title, text, tag, note }) {
  return html`<a class="entry" href=${href} aria-current=${open || null}>
    ${who && avatar(who)}
    <div class="stack gap-2">
      <div class="bar spread"><b class="clipped">${title}</b>${tag}</div>
      <p>${text}</p>
      ${note && html`<small>${note}</small>`}
    </div>
  </a>`;
}
