// The search box and the filters above a list.

import { html, useLayoutEffect, useState } from "../lib/view.js";
import { words } from "../lib/words.js";
import { field } from "./basics.js";
import { icon } from "./icons.js";

const t = words({
  search: ["Search", "搜索"],
  filters: ["Filters", "筛选"],
  any: ["Any", "全部"],
});

const TYPING_PAUSE_MS = 250;

/** See `List` for the properties. */
export function Filters({ search, filters = [], unfolded, query, onQuery }) {
  const [typed, setTyped] = useState(null); // what is newer than the query
  const [chosen, setOpen] = useState(null);
  const values = { ...query, ...typed };
  const isOpen = chosen ?? Boolean(unfolded || filters.some(({ name }) => values[name]));

  function apply(changes) {
    setTyped(null);
    onQuery({ ...values, ...changes });
  }
  useLayoutEffect(() => {
    const timer = typed && setTimeout(apply, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, JSON.stringify(query)]);

  function onInput({ target: { name, type, value, checked } }) {
    setOpen(isOpen);
    if (["search", "text"].includes(type)) setTyped({ ...typed, [name]: value });
    else apply({ [name]: type === "checkbox" ? checked && "1" : value });
  }

  if (!search && !filters.length) return null;
  const box = html`<input type="search" name="q" placeholder=${search} aria-label=${t("search")}
    value=${values.q ?? ""} />`;
  const toggle = html`<button type="button" class="button" aria-expanded=${isOpen}
    onClick=${() => setOpen(!isOpen)}>${icon("filter")}${t("filters")}</button>`;
  return html`<form class="list-tools stack gap-8" role="search" autocomplete="off" onInput=${onInput}
    onSubmit=${(event) => (event.preventDefault(), apply())}>
    <div class="bar">${search && box}${filters.length > 0 && toggle}</div>
    <div class="list-filters stack gap-8" hidden=${!isOpen}>
      ${filters.map((filter) => control(filter, values[filter.name] || ""))}
    </div>
  </form>`;
}

function control({ name, label, type = "text", choices }, value) {
  if (type === "checkbox")
    return html`<label class="check bar">
      <input type="checkbox" name=${name} checked=${Boolean(value)} />${label}
    </label>`;
  if (!choices) return field(label, html`<input ...${{ type, name, value }} maxlength="200" />`);
  const options = new Map([["", t("any")], ...choices]);
  // A link may name a choice that is not on offer, and the form must show what it filters by.
  if (!options.has(value)) options.set(value, value);
  const option = ([each, text]) => html`<option key=${each} value=${each}>${text}</option>`;
  return field(label, html`<select name=${name} value=${value}>${[...options].map(option)}</select>`);
}
