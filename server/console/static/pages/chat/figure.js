// A figure in an answer. Hovering, focusing or tapping it shows where it came from.

import { callView, dataView, isScalar, withName } from "../../components/data.js";
import { icon } from "../../components/icons.js";
import { shownPerson } from "../../lib/api.js";
import { html, store, useLayoutEffect, useRef } from "../../lib/view.js";
import { words } from "../../lib/words.js";

const t = words({
  tool: ["From a tool's result", "来自工具返回的结果"],
  user: ["From your own words", "来自您的提问"],
  receipt: ["From a receipt", "来自回执"],
  prompt: ["From the agent's instructions", "来自智能体的提示词"],
  derived: ["Worked out from its sources", "由来源数据算出"],
  record: ["Record", "记录"],
  field: ["Field", "字段"],
});

const GAP = 6;
const MARGIN = 12;
const LINGER_MS = 200; // long enough to move the pointer onto the source, and scroll it

const pointedAt = store(null);
let closing;

function stay() {
  clearTimeout(closing);
}

function leave() {
  stay();
  closing = setTimeout(pointedAt.set, LINGER_MS, null);
}

export function figure(text, traced, result) {
  function show({ currentTarget: anchor }) {
    stay();
    pointedAt.set({ ...traced, text, result, anchor });
  }
  const opens = { onPointerEnter: show, onFocus: show, onClick: show };
  return html`<span class="figure" tabindex="0" aria-describedby="source" ...${opens}
    onMouseLeave=${leave} onBlur=${leave}>${text}</span>`;
}

/** The one pop-up, beside the figure that is pointed at. */
export function Source() {
  const shown = pointedAt.use();
  const popup = useRef(null);
  useLayoutEffect(() => {
    const element = popup.current;
    if (!element.togglePopover(Boolean(shown?.anchor.isConnected))) return;
    placeBy(element, shown.anchor.getBoundingClientRect());
    const mark = element.querySelector("mark");
    element.scrollTop = mark ? mark.offsetTop - element.clientHeight / 2 : 0;
  }, [shown]);
  return html`<div class="card source gap-8 fine" id="source" role="tooltip" popover="auto" ref=${popup}
    onPointerEnter=${stay} onPointerLeave=${leave}>${shown && sourceView(shown)}</div>`;
}

function sourceView(shown) {
  const { source, record, field, derived, result } = shown;
  const paths = result && pathsTo(shown, result.data).map(String);
  const isMarked = (path) => paths.includes(String(path));
  return html`
    <b class="bar">${icon("shield")}${t(derived ? "derived" : source)}</b>
    ${derived && html`<code>${derived}</code>`}
    ${
      field &&
      html`<p class="place row muted">
      ${record && html`${t("record")}<code>${record}</code>`}${t("field")}<code>${field}</code>
    </p>`
    }
    ${result && callView(result.tool, result.args)}
    ${result && dataView(withName(result.data, shownPerson()), [], isMarked)}
  `;
}

function placeBy(popup, { left, top, bottom }) {
  const { offsetWidth: width, offsetHeight: height } = popup;
  const fitsBelow = bottom + GAP + height < innerHeight;
  popup.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - width - MARGIN))}px`;
  popup.style.top = `${fitsBelow ? bottom + GAP : Math.max(MARGIN, top - GAP - height)}px`;
}

/** Of the values that equal the figure, those in the record and field that the server traced. */
function pathsTo({ text, record, field }, data) {
  const found = [];
  (function walk(value, path, isInRecord) {
    if (isScalar(value)) {
      const isField = String(field).split(".").at(-1) === path.findLast((key) => isNaN(key));
      if (isSame(value, text)) found.push({ path, fit: 2 * isInRecord + isField });
      return;
    }
    const isRecord = !Array.isArray(value) && Object.values(value).map(String).includes(record);
    for (const [key, inner] of Object.entries(value))
      walk(inner, [...path, key], isInRecord || isRecord || key === record);
  })(data, [], false);
  const best = Math.max(...found.map(({ fit }) => fit));
  return found.filter(({ fit }) => fit === best).map(({ path }) => path);
}

/** It only picks what to highlight. The server has already traced the figure to this result. */
function isSame(value, text) {
  const written = text.replaceAll(",", "").match(/^\D{0,4}?(\d+(?:\.\d+)?)\D*$/);
  return String(value) === text || (written && Number(value) === Number(written[1]));
}
