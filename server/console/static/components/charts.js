// Charts in SVG. Positions are percentages, so they fit any width without being redrawn.

import { number, percent } from "../lib/format.js";
import { html, useState } from "../lib/view.js";
import { words } from "../lib/words.js";

const t = words({ nothing: ["None in this period", "此期间没有记录"] });
const nothing = () => html`<p class="nothing muted fine">${t("nothing")}</p>`;

export function tile(label, value, note) {
  return html`<div class="card tile stack">
    <span class="muted fine">${label}</span><strong>${value}</strong>
    ${note && html`<small>${note}</small>`}
  </div>`;
}

export function chartCard({ title, about, figure, wide }, ...body) {
  return html`<section class="card chart-card stack gap-12 ${wide ? "wide" : ""}">
    <header class="bar spread gap-16">
      <div><h3>${title}</h3>${about && html`<p class="muted fine">${about}</p>`}</div>
      ${figure && html`<strong>${figure}</strong>`}
    </header>
    ${body}
  </section>`;
}

export const chartGroup = (title, ...cards) =>
  html`<section class="group stack gap-12">
    <h2>${title}</h2><div class="pair stack gap-12">${cards}</div>
  </section>`;

/** Points are `{ label, value }`. A null value is a gap, not a zero. */
export function lineChart(points, options = {}) {
  function draw(x, y) {
    const runs = [[]];
    points.forEach(({ value }, place) =>
      value == null ? runs.push([]) : runs.at(-1).push([x(place), y(value)]),
    );
    const dots = runs.filter((run) => run.length === 1 || points.length <= 8).flat();
    const line = (run) => html`
      <path opacity="0.09" d="M${run[0][0]},100L${run.join("L")}V100z" />
      <path class="line" d="M${run.join("L")}" />
    `;
    return html`
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        ${runs.filter((run) => run.length > 1).map(line)}
      </svg>
      ${dots.map(([cx, cy]) => html`<circle cx="${cx}%" cy="${cy}%" r="3" />`)}
    `;
  }
  return html`<${Plot} points=${points} draw=${draw} ...${options} />`;
}

export function columnChart(points, options = {}) {
  const width = 62 / points.length;
  const column = (left, top) =>
    html`<rect x="${left}%" y="${top}%" width="${width}%" height="${100 - top}%" rx="2" />`;
  const draw = (x, y) =>
    points.map(({ value }, place) => value > 0 && column(x(place) - width / 2, y(value)));
  return html`<${Plot} points=${points} draw=${draw} ...${options} />`;
}

/** A ranking of `{ label, value }`, where a label may be a link. */
export function barList(rows, tone = "info") {
  if (!rows.length) return nothing();
  const most = Math.max(...rows.map((row) => row.value));
  const item = ({ label, value }) =>
    html`<li class="row spread gap-4">${label}<b>${number(value)}</b>${meter(value / most, tone)}</li>`;
  return html`<ul class="stack gap-12 fine">${rows.map(item)}</ul>`;
}

export function meter(share, tone = "info") {
  return html`<svg class="meter ${tone}" aria-hidden="true">
    <rect width="${100 * share}%" height="100%" rx="3" />
  </svg>`;
}

function Plot({ points, draw, format = number, labels = 4 }) {
  const [readout, setReadout] = useState("");
  if (!points.some((point) => point.value != null)) return nothing();
  const highest = Math.max(...points.map((point) => point.value));
  const top =
    format === percent
      ? Math.min(ceiling(highest || 0.1), 1)
      : ceiling(format === number ? Math.max(highest, 2) : highest || 1);
  const x = (place) => (100 * (place + 0.5)) / points.length;
  const y = (value) => 100 - (100 * value) / top;
  const every = Math.ceil(points.length / labels);
  const readings = points.map(({ label, value }) => `${label}: ${format(value)}`);

  const gridline = (value) => html`
    <line class="rule" x2="100%" y1="${y(value)}%" y2="${y(value)}%" />
    <text text-anchor="end" x="-8" y="${y(value)}%" dy="4">${format(value)}</text>
  `;
  const tick = ({ label }, place) =>
    (points.length - 1 - place) % every === 0 &&
    html`<text text-anchor="middle" x="${x(place)}%" y="100%" dy="20">${label}</text>`;
  const band = (reading, place) =>
    html`<rect class="band" x="${x(place - 0.5)}%" width="${100 / points.length}%" height="100%"
      onPointerEnter=${() => setReadout(reading)} />`;
  return html`<div class="plot">
    <b class="readout">${readout}</b>
    <svg role="img" aria-label=${readings.join("; ")} onMouseLeave=${() => setReadout("")}>
      ${[0, top / 2, top].map(gridline)}${points.map(tick)}${draw(x, y)}${readings.map(band)}
    </svg>
  </div>`;
}

/** The next round number whose half is round too. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power;
}
