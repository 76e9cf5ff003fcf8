import { AGENTS } from "../../agents.js";
import { notice, pageHeader, tabs, whenLoaded } from "../../components/basics.js";
import { useGet } from "../../lib/live.js";
import { timeZone } from "../../lib/preferences.js";
import { link } from "../../lib/route.js";
import { oversees } from "../../lib/session.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { channels } from "./channels.js";
import { activity, approvals, headline, spending, tools, trouble } from "./figures.js";

const t = words({
  title: ["Health", "运行状况"],
  about: [
    "Whether the agents still use their tools, and where they fail.",
    "智能体是否仍在调用工具，以及问题出在哪里。",
  ],
  period: ["Period", "时间范围"],
  "24h": ["24 hours", "24 小时"],
  "7d": ["7 days", "7 天"],
  "30d": ["30 days", "30 天"],
  days: ["Days are those of the time zone {zone}.", "日期按 {zone} 时区划分。"],
  counting: [
    "Still counting a long history. These figures will grow.",
    "历史数据仍在统计中，以下数字还会增加。",
  ],
});

const SPANS = ["24h", "7d", "30d"];

/** The page, top to bottom. A section is a component of `{ health, span, person }`. */
const SECTIONS = [
  ...[channels, headline, activity, trouble, tools, approvals, spending],
  ...[...AGENTS.values()].flatMap((agent) => agent.healthSections ?? []),
];

export const healthPage = {
  path: "health",
  icon: "health",
  title: () => t("title"),
  visible: oversees,
  View: Health,
};

function Health({ route, person }) {
  const span = SPANS.includes(route.query.span) ? route.query.span : "7d";
  const figures = useGet("/health", 30, { span });
  const spans = SPANS.map((each) => ({
    label: t(each),
    href: link("health", "", { span: each }),
    current: each === span,
  }));
  const sections = (health) => [
    !health.complete && notice("info", t("counting")),
    span !== "24h" &&
      health.time_zone.replace("Etc/", "") !== timeZone() &&
      html`<p class="muted">${t("days", { zone: health.time_zone })}</p>`,
    SECTIONS.map((Section) => html`<${Section} ...${{ health, span, person }} />`),
  ];
  return html`<div class="page">
    ${pageHeader(t("title"), t("about"), tabs(t("period"), spans))}
    <div class="stack">${whenLoaded(figures, sections)}</div>
  </div>`;
}
