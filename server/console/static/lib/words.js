// Each module keeps its own sentences, English and Chinese side by side.

import { language } from "./preferences.js";

/** Those that many modules use. */
const COMMON = {
  agent: ["Agent", "智能体"],
  tool: ["Tool", "工具"],
  reason: ["Reason", "原因"],
};

/**
 * `const t = words({ left: ["{time} left", "剩余 {time}"] })`, then `t("left", { time })`.
 * A key that isn't listed, such as a field of someone's own tool, is spelt out as it is.
 */
export function words(sentences) {
  const known = new Map(Object.entries({ ...COMMON, ...sentences }));
  return (key, values = {}) =>
    known.has(String(key))
      ? inLanguage(known.get(String(key))).replace(/\{(\w+)\}/g, (_, name) => values[name])
      : spellOut(key);
}

export const inLanguage = ([english, chinese]) => (language() === "zh" ? chinese : english);

export function spellOut(key) {
  const spaced = String(key).replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}
