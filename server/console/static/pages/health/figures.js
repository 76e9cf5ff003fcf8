import { badge, table } from "../../components/basics.js";
import * as charts from "../../components/charts.js";
import { reasonName } from "../../components/reasons.js";
import * as format from "../../lib/format.js";
import { link } from "../../lib/route.js";
import { html } from "../../lib/view.js";
import { words } from "../../lib/words.js";

const t = words({
  turns: ["Turns", "对话轮次"],
  turnsAbout: ["Questions that people asked.", "用户提问的次数。"],
  tokensEach: ["{count} tokens each", "平均 {count} token"],
  toolShare: ["Called a tool", "工具调用率"],
  toolShareAbout: [
    "Share of turns. A fall means that the model has begun to answer from nothing.",
    "调用了工具的轮次占比。下降意味着模型开始凭空作答。",
  ],
  ofTurns: ["of turns", "占全部轮次"],
  fellBack: ["Fell back", "兜底率"],
  widened: ["Tool offer widened", "工具范围扩大率"],
  widenedAbout: [
    "Turns that needed a tool that was not offered at first.",
    "所需工具不在初始候选中的轮次占比。",
  ],
  activity: ["Tool use", "工具使用"],
  trouble: ["What was caught", "拦截与兜底"],
  fallbacks: ["Fallbacks", "兜底原因"],
  fallbacksAbout: ["Turns that ended without the model's answer.", "未能给出模型回答的轮次。"],
  corrections: ["Guard corrections", "护栏纠正"],
  correctionsAbout: [
    "Replies that were stopped before anyone saw them.",
    "在用户看到之前被拦下的回复。",
  ],
  denials: ["Denials", "越权拒绝"],
  denialsAbout: ["The people who were refused most often.", "被拒绝次数最多的用户。"],
  retired: ["Calls to retired tools", "已下线工具的调用"],
  retiredAbout: ["Something still names a tool that is gone.", "仍有内容在引用已下线的工具。"],
  tools: ["Tools", "工具"],
  calls: ["Calls", "调用次数"],
  failures: ["System failures", "系统故障"],
  mean: ["Mean time", "平均耗时"],
  p95: ["95% within", "95% 不超过"],
  size: ["Mean result", "平均结果大小"],
  approvals: ["Approvals", "审批"],
  wait: ["Time to approval", "审批耗时"],
  waitAbout: [
    "Approved requests, by the time that they waited at most.",
    "已批准的申请，按等待时长上限分组。",
  ],
  waitMean: ["mean of {count}", "{count} 项的平均值"],
  longer: ["more", "更久"],
  backlog: ["Backlog", "待审批"],
  backlogAbout: ["Requests waiting at the end of each period.", "各时段结束时仍在等待的申请。"],
  oldest: ["oldest {time}", "最久已等 {time}"],
  spending: ["Spending", "用量与费用"],
  tokens: ["Tokens per turn", "每轮 token 数"],
  tokensAbout: ["Sent and received.", "输入与输出合计。"],
  cached: ["Input cached", "输入缓存命中率"],
  cachedAbout: ["Input tokens read from the provider's cache.", "命中模型服务商缓存的输入 token。"],
  cost: ["Cost per turn", "每轮费用"],
  costAbout: [
    "In the provider's currency, at the prices in the settings.",
    "按设置中的单价计算，币种同模型服务商。",
  ],
});

export function headline({ health }) {
  const { total, backlog, approval_seconds: waits, oldest_waiting_since: oldest } = health;
  const counted = (name, count) => count > 0 && t(name, { count: format.number(count) });
  const longest = oldest && t("oldest", { time: format.duration(-format.secondsUntil(oldest)) });
  return html`<div class="tiles stack gap-12">
    ${charts.tile(t("turns"), format.number(total.turns), counted("tokensEach", total.tokens_per_turn))}
    ${charts.tile(t("toolShare"), format.percent(total.tool_share), t("ofTurns"))}
    ${charts.tile(t("fellBack"), format.percent(total.fallback_share), t("ofTurns"))}
    ${charts.tile(t("wait"), format.duration(waits.mean), counted("waitMean", waits.count))}
    ${charts.tile(t("backlog"), format.number(backlog), longest)}
  </div>`;
}

export function activity({ health }) {
  return charts.chartGroup(
    t("activity"),
    trend(health, "toolShare", "tool_share", format.percent, { wide: true }),
    trend(health, "turns", "turns", format.number, { chart: charts.columnChart }),
    trend(health, "widened", "widened_share", format.percent),
  );
}

export function trouble({ health }) {
  const named = (counts, name) =>
    Object.entries(counts).map(([key, value]) => ({ label: name(key), value }));
  const denied = ({ user, count }) => ({
    label: html`<a href=${link("audit", "", { user: user.user_id, status: "DENIED" })}>
      ${user.name} <small>${user.user_id}</small>
    </a>`,
    value: count,
  });
  return charts.chartGroup(
    t("trouble"),
    card("fallbacks", charts.barList(named(health.fallbacks, reasonName), "warn")),
    card("corrections", charts.barList(named(health.corrections, reasonName))),
    card("denials", charts.barList(health.denials.map(denied), "bad")),
    card("retired", charts.barList(named(health.retired_calls, toolLink), "warn")),
  );
}

export function tools({ health }) {
  const slowest = Math.max(1, ...health.tools.map((tool) => tool.latency_ms.mean));
  const figures = {
    calls: ({ calls }) => format.number(calls),
    failures: ({ system_failures: count }) => (count ? badge(format.number(count), "bad") : "0"),
    mean: ({ latency_ms: { mean } }) =>
      html`<span class="gauged">${charts.meter(mean / slowest)}<span>${format.milliseconds(mean)}</span></span>`,
    p95: ({ latency_ms: { count, p95_up_to: bound } }) =>
      count && !bound ? t("longer") : format.milliseconds(bound),
    size: (row) => format.bytes(row.mean_result_bytes),
  };
  const columns = [
    { label: t("tool"), cell: (row) => toolLink(row.tool) },
    ...Object.entries(figures).map(([name, cell]) => ({ label: t(name), cell, numeric: true })),
  ];
  const rows = health.tools.length ? table(columns, health.tools) : charts.barList([]);
  return charts.chartGroup(t("tools"), html`<div class="card wide">${rows}</div>`);
}

export function approvals({ health }) {
  const { buckets, count } = health.approval_seconds;
  const narrow = (count, unit) => format.number(count, { style: "unit", unit, unitDisplay: "narrow" });
  const short = (seconds) =>
    seconds < 3600 ? narrow(seconds / 60, "minute") : narrow(seconds / 3600, "hour");
  const points = buckets.map((bucket) => ({
    label: bucket.up_to ? short(bucket.up_to) : t("longer"),
    value: count ? bucket.count : null,
  }));
  return charts.chartGroup(
    t("approvals"),
    card("wait", charts.columnChart(points, { labels: points.length })),
    trend(health, "backlog", "backlog", format.number),
  );
}

export function spending({ health }) {
  return charts.chartGroup(
    t("spending"),
    trend(health, "tokens", "tokens_per_turn", format.number),
    trend(health, "cached", "cached_share", format.percent),
    trend(health, "cost", "cost_per_turn", format.precise),
  );
}

function card(name, chart, more = {}) {
  return charts.chartCard({ title: t(name), about: t(`${name}About`), ...more }, chart);
}

function trend(health, name, figure, shown, { chart = charts.lineChart, wide = false } = {}) {
  const label = (start) => (start.includes("T") ? format.clock(start) : format.day(start));
  const points = health.periods.map((period) => ({
    label: label(period.start),
    value: period[figure],
  }));
  const overall = shown(health.total[figure] ?? health[figure]);
  return card(name, chart(points, { format: shown }), { figure: overall, wide });
}

function toolLink(tool) {
  if (tool === "(unknown)") return reasonName("unknown_tool"); // all the names that a model made up
  return html`<a href=${link("audit", "", { tool })}><code>${tool}</code></a>`;
}
