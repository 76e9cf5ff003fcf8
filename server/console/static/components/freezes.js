// Stopping writes at once, and the banner that tells everyone.

import { post } from "../lib/api.js";
import { draft } from "../lib/drafts.js";
import { moment } from "../lib/format.js";
import { refreshAll, useGet } from "../lib/live.js";
import { isApprover } from "../lib/session.js";
import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { button, field } from "./basics.js";
import { confirmWith } from "./dialog.js";
import { icon } from "./icons.js";

const t = words({
  freeze: ["Freeze writes", "冻结写操作"],
  freezing: ["Freeze writes?", "冻结写操作？"],
  about: [
    "Nothing is sent until the freeze is lifted. Reads go on, and no deadline runs out.",
    "解除冻结前不会发出任何写操作。查询不受影响，申请也不会因此过期。",
  ],
  every: ["All", "全部"],
  reasonHint: ["Everyone will see it.", "所有人都会看到此原因。"],
  all: ["All writes are frozen", "所有写操作已冻结"],
  ofAgent: ["The writes of {agent} are frozen", "{agent} 的写操作已冻结"],
  ofTool: ["{tool} is frozen", "{tool} 已冻结"],
  ofBoth: ["{tool} of {agent} is frozen", "{agent} 的 {tool} 已冻结"],
  by: ["{name}, {time}: ", "{name}，{time}："],
  lift: ["Lift the freeze", "解除冻结"],
  lifting: ["Lift the freeze?", "解除冻结？"],
  liftAbout: [
    "What it held back does not run by itself: each request still needs a person.",
    "被冻结拦下的申请不会自动执行，仍需人工审批。",
  ],
});

const MAX_REASON = 500;
const NAME = String.raw`\s*[\w\-]{0,64}\s*`;

export const freezeButton = (person) =>
  isApprover(person) && button(t("freeze"), freeze, { glyph: "pause" });

function freeze() {
  const note = { label: t("reason"), hint: t("reasonHint"), required: true, maxlength: MAX_REASON };
  return confirmWith({
    title: t("freezing"),
    body: html`<p>${t("about")}</p><${Scope} />`,
    note: { ...note, draft: draft("freeze") },
    label: t("freeze"),
    kind: "danger",
    submit: ({ agent, tool, note }) =>
      post("/freeze", { agent: agent.trim(), tool: tool.trim(), reason: note }).then(refreshAll),
  });
}

/** The names that requests have used are suggested. Any other can be typed. */
function Scope() {
  const { data: choices } = useGet("/choices");
  const box = (name) => html`
    ${field(t(name), html`<input name=${name} list="${name}s" placeholder=${t("every")} pattern=${NAME} />`)}
    <datalist id="${name}s">${choices?.[`${name}s`].map((each) => html`<option value=${each} />`)}</datalist>
  `;
  return html`<div class="pair stack gap-12">${box("agent")}${box("tool")}</div>`;
}

function freezeText({ agent, tool, by, reason, at }) {
  const scope = agent && tool ? "ofBoth" : agent ? "ofAgent" : tool ? "ofTool" : "all";
  return html`<p>
    <b>${t(scope, { agent, tool })}</b> · ${t("by", { name: by.name, time: moment(at) })}
    <bdi>${reason}</bdi>
  </p>`;
}

export function FreezeBanners({ person }) {
  const { data: freezes = [] } = useGet("/freezes", 5);

  // The server lifts the narrower freezes within the scope too, so the question names them all.
  function lift({ agent, tool }) {
    const within = (each) => ["", each.agent].includes(agent) && ["", each.tool].includes(tool);
    return confirmWith({
      title: t("lifting"),
      body: html`${freezes.filter(within).map(freezeText)}<p class="muted">${t("liftAbout")}</p>`,
      label: t("lift"),
      submit: () => post("/unfreeze", { agent, tool }).then(refreshAll),
    });
  }

  const banner = (each) =>
    html`<div class="banner bar bad freeze" key="${each.agent} ${each.tool}">
      ${icon("pause")}${freezeText(each)}${isApprover(person) && button(t("lift"), () => lift(each))}
    </div>`;
  return freezes.map(banner);
}
