// What the tools returned in a turn that ended without an answer, as tables.

import { verbatim } from "../../components/basics.js";
import { callView, dataView, fieldName, withName } from "../../components/data.js";
import { shownPerson } from "../../lib/api.js";
import { html } from "../../lib/view.js";

const isRecord = (value) => value?.constructor === Object;
const isRecords = (value) => Array.isArray(value) && value.length > 0 && value.every(isRecord);
const isNumber = (value) => /^-?[\d,.]+$/.test(value);
const sheet = (parts) => html`<div class="sheet" tabindex="0"><table>${parts}</table></div>`;

export function findingView({ tool, args, data, failure }) {
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
  const found = verbatim(failure) || tables(withName(data, shownPerson()));
  return html`<section class="finding stack gap-8">${callView(tool, given)}${found}</section>`;
}

/** A record is a row for each field, and a list of records a row for each record. */
function tables(data) {
  if (isRecords(data)) return listTable(data);
  if (!isRecord(data) || !Object.keys(data).length) return verbatim(dataView(data));
  const fields = Object.entries(data);
  const plain = fields.filter(([, value]) => !isRecords(value));
  const row = ([name, value]) =>
    html`<tr><th scope="row">${fieldName(name)}</th><td>${dataView(value, [name])}</td></tr>`;
  return [
    plain.length > 0 && sheet(html`<tbody>${plain.map(row)}</tbody>`),
    fields
      .filter(([, value]) => isRecords(value))
      .map(([name, records]) => listTable(records, fieldName(name))),
  ];
}

function listTable(records, caption) {
  const names = [...new Set(records.flatMap(Object.keys))];
  const numeric = names.filter((name) => records.every((each) => isNumber(each[name] ?? 0)));
  const row = (tag, draw) =>
    html`<tr>
      ${names.map((name) => html`<${tag} class=${numeric.includes(name) && "right"}>${draw(name)}<//>`)}
    </tr>`;
  return sheet(html`
    ${caption && html`<caption>${caption}</caption>`}
    <thead>${row("th", fieldName)}</thead>
    <tbody>${records.map((record) => row("td", (name) => dataView(record[name], [name])))}</tbody>
  `);
}
