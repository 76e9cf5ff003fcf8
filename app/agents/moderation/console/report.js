// The health page's section on moderation: the canary's arms, side by side.

import { notice, table } from "../../components/basics.js";
import { chartGroup } from "../../components/charts.js";
import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, percent, precise } from "../../lib/format.js";
import { words } from "../../lib/words.js";

const t = words({
  title: ["Moderation", "内容审核"],
  none: ["No content was reviewed in this period.", "此期间没有审核记录。"],
  arm: ["Arm", "分组"],
  reviews: ["Reviews", "审核量"],
  pass_rate: ["Passed", "通过率"],
  human_rate: ["To a person", "人审率"],
  false_kills: ["False kills", "误杀率"],
  agreement: ["Agreement", "人机一致率"],
  cost: ["Cost per review", "单次成本"],
});

const DAYS = { "24h": 1, "7d": 7, "30d": 30 };

export async function moderation({ span }) {
  const { arms, warnings } = await get("/moderation/report", { days: DAYS[span] });
  const rate = (key) => ({
    label: t(key),
    numeric: true,
    cell: ({ [key]: { rate, count, of } }) =>
      h("div", h("div", percent(rate)), h("small", `${number(count)} / ${number(of)}`)),
  });
  const columns = [
    {
      label: t("arm"),
      cell: ({ arm, variables }) =>
        h("div", h("div", h("b", arm)), h("small", Object.values(variables).join(" · "))),
    },
    { label: t("reviews"), numeric: true, cell: (arm) => number(arm.reviews) },
    ...["pass_rate", "human_rate", "false_kills", "agreement"].map(rate),
    { label: t("cost"), numeric: true, cell: (arm) => precise(arm.cost_per_review) },
  ];
  return chartGroup(
    t("title"),
    h(
      "div.card.wide.arms",
      warnings.map((warning) => notice("warn", warning)),
      arms.length ? table(columns, arms) : h("p.muted", t("none")),
    ),
  );
}
