// Where each id, address, link and amount in a request came from.

import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { badge, notice } from "./basics.js";
import { fieldName } from "./data.js";

const t = words({
  user: ["The requester's words", "申请人的原话"],
  field: ["A field from {tool}", "{tool} 返回的字段"],
  parts: ["Fields and the requester's words", "查询到的字段与申请人的原话"],
  text: ["Free text from {tool}", "{tool} 返回的自由文本"],
  nowhere: ["No source", "没有来源"],
  doubt: ["Check these values first", "请先核实这些值"],
  doubtAbout: [
    "Neither the requester nor a record gave them. They may be planted or invented.",
    "它们既非申请人提供，也非记录中的字段，可能是被植入或编造的。",
  ],
});

// An amount with no source may have been worked out. The server's rule is in approvals/origins.py.
const isUnsourced = ({ origin }) => ["text", "nowhere"].includes(origin);
const isDoubtful = (each) => isUnsourced(each) && each.type !== "amount";

export function originsView(origins) {
  const row = (each) =>
    html`<li class="row">
      <span class="muted">${fieldName(each.argument)}</span>
      <code><bdi>${each.value}</bdi></code>
      ${badge(
        t(each.origin === "field" && !each.tool ? "parts" : each.origin, each),
        isDoubtful(each) ? "bad" : isUnsourced(each) ? "warn" : "good",
      )}
    </li>`;
  return html`<ul class="origins stack gap-8">${origins.map(row)}</ul>`;
}

export function doubtsView({ origins }) {
  const doubtful = origins.filter(isDoubtful);
  const about = html`<p>${t("doubtAbout")}</p>`;
  return doubtful.length > 0 && notice("bad", t("doubt"), about, originsView(doubtful));
}
