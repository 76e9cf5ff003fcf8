// Numbers and times in the reader's language and time zone.

import { language } from "./preferences.js";

const NONE = "–";
const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { month: "short", day: "numeric" };

export function number(value, options = { maximumFractionDigits: 0 }) {
  return value == null ? NONE : value.toLocaleString(language(), options);
}

export const percent = (share) => number(share, { style: "percent", maximumFractionDigits: 1 });
export const precise = (value) => number(value, { maximumSignificantDigits: 3 });
export const list = (items) => new Intl.ListFormat(language()).format(items);

export function bytes(size) {
  if (size == null) return NONE;
  return size < 1000 ? `${number(size)} B` : `${precise(size / 1000)} kB`;
}

export function milliseconds(ms) {
  if (ms >= 1000)
    return number(ms / 1000, { style: "unit", unit: "second", maximumSignificantDigits: 3 });
  return number(ms, { style: "unit", unit: "millisecond", maximumFractionDigits: 0 });
}

/** In its largest whole unit, rounded down: a deadline never looks further off than it is. */
export function duration(seconds) {
  if (seconds == null) return NONE;
  const whole = (unit, size) =>
    number(Math.floor(Math.max(seconds, 0) / size), { style: "unit", unit });
  if (seconds >= 2 * 86400) return whole("day", 86400);
  if (seconds >= 3600) return whole("hour", 3600);
  return seconds >= 60 ? whole("minute", 60) : whole("second", 1);
}

export const secondsUntil = (stamp) => (Date.parse(stamp) - Date.now()) / 1000;

const shown = (options) => (stamp) => new Date(stamp).toLocaleString(language(), options);
export const clock = shown(TIME);
export const exactClock = shown({ ...TIME, second: "2-digit" });
/** For a date with no time, which is the same day in every time zone. */
export const day = shown({ ...DAY, timeZone: "UTC" });

export function moment(stamp, more = {}) {
  const isThisYear = new Date(stamp).getFullYear() === new Date().getFullYear();
  return shown({ ...DAY, ...TIME, year: isThisYear ? undefined : "numeric", ...more })(stamp);
}
