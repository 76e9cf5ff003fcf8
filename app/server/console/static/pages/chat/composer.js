// The box to write in, with the choice of agent.

import { toast } from "../../components/basics.js";
import { icon } from "../../components/icons.js";
import { get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { words } from "../../lib/words.js";

const t = words({
  message: ["Message", "消息"],
  hint: ["Ask a question, or ask for a change", "提问，或申请一项变更"],
  agent: ["Agent", "智能体"],
  send: ["Send", "发送"],
});

export function composer({ send, onAgent }) {
  const text = h("textarea", {
    rows: 1,
    placeholder: t("hint"),
    "aria-label": t("message"),
    onkeydown,
  });
  const agent = h("select", { onchange: () => onAgent(agent.value) });
  const submit = h(
    "button.button.primary.square",
    { "aria-label": t("send"), disabled: true },
    icon("send"),
  );
  const element = h(
    "form.composer",
    { onsubmit },
    h("div.box", text, h("label", t("agent"), agent), submit),
  );

  get("/agents").then(
    ({ items }) => {
      if (agent.disabled) return;
      fill(
        agent,
        items.map(({ name }) => h("option", name)),
      );
      submit.disabled = false;
      onAgent(agent.value);
    },
    (error) => toast(error.message, "bad"),
  );

  function onkeydown(event) {
    // While Chinese is being composed, Enter picks the characters.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229)
      return;
    onsubmit(event);
  }

  function onsubmit(event) {
    event.preventDefault();
    const written = text.value.trim();
    if (submit.disabled || !written) return;
    text.value = "";
    send(written);
  }

  return {
    element,
    agent: () => agent.value,
    /** A conversation stays with the agent that it began with. */
    keepAgent(name) {
      if (agent.disabled) return;
      fill(agent, h("option", name)).disabled = true;
      submit.disabled = element.ariaBusy === "true";
    },
    hold() {
      element.ariaBusy = submit.disabled = true;
    },
    /** Words that didn't go through are put back, so that nobody types them twice. */
    release(unsent) {
      element.ariaBusy = submit.disabled = false;
      text.value ||= unsent ?? "";
    },
  };
}
