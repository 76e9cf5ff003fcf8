import { html } from "../lib/view.js";

const CIRCLE = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  audit: "M7 3h10a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM9 8h6M9 12h6M9 16h3",
  health: "M3 12h4l3-7l4 14l3-7h4",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9c-4.5-1.5-8-4.5-8-9V6zM9 12l2 2l4-4",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-4.5L16 4.5l3.5 3.5l-11 11zM14 6.5l3.5 3.5",
  clock: `${CIRCLE}M12 7v5l3 2`,
  info: `${CIRCLE}M12 11v5M12 8v.01`,
  done: `${CIRCLE}M8.5 12.5l2.5 2.5l4.5-5.5`,
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
  back: "M15 5l-7 7l7 7",
  forward: "M9 5l7 7l-7 7",
  arrow: "M5 12h14M13 6l6 6l-6 6",
  send: "M12 19V5M6 11l6-6l6 6",
  filter: "M4 7h16M7 12h10M10 17h4",
  stop: "M7 7h10v10H7z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  plus: "M12 5v14M5 12h14",
  download: "M12 4v11M7 10l5 5l5-5M5 20h14",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
  keyboard: "M3 6h18v12H3zM7 10v.01M12 10v.01M17 10v.01M8 14.5h8",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4l-4 4",
  unlocked: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 7.7-1.5",
  pause: `${CIRCLE}M10 9v6M14 9v6`,
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4v6M9 14v6",
};

export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;

export const logo = () => html`<img src="icon.svg" width="26" height="26" alt="" />`;

const OF_TONE = { good: "done", warn: "warning", bad: "warning" };
export const toneIcon = (tone) => icon(OF_TONE[tone] ?? "info");
