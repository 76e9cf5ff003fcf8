// What a new conversation shows, with the questions that its agent suggests.

import { AGENTS } from "../../agents.js";
import { button, empty } from "../../components/basics.js";
import { icon } from "../../components/icons.js";
import { html } from "../../lib/view.js";
import { inLanguage, spellOut, words } from "../../lib/words.js";

const t = words({
  title: ["What do you need, {name}?", "{name}，需要什么帮助？"],
  about: [
    "Figures come with their sources, and changes go through approval.",
    "回答中的数字都有来源，变更都要经过审批流程。",
  ],
});

export const agentName = (agent) => inLanguage(AGENTS.get(agent)?.title ?? []) ?? spellOut(agent);

export function opening(person, agent, send) {
  const ideas = (AGENTS.get(agent)?.suggestions?.(person) ?? []).map(inLanguage);
  const buttons = ideas.map((text) => button([text, icon("arrow")], () => send(text)));
  const suggestions = ideas.length > 0 && html`<div class="suggestions stack gap-8">${buttons}</div>`;
  return empty("chat", t("title", { name: person.name || person.user_id }), t("about"), suggestions);
}
