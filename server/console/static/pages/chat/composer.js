// The box to write in, with the choice of agent.

import { button } from "../../components/basics.js";
import { icon } from "../../components/icons.js";
import { html, useRef } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { agentName } from "./opening.js";

const t = words({
  message: ["Message", "消息"],
  hint: ["Ask a question, or ask for a change", "提问，或申请一项变更"],
  send: ["Send", "发送"],
  stop: ["Stop", "停止"],
});

/** Without `onAgent` the agent is fixed. With `stop`, Stop takes the place of Send. */
export function Composer({ draft, agents, agent, onAgent, send, stop }) {
  const text = draft.use();
  const box = useRef(null);

  function onSubmit(event) {
    event.preventDefault();
    const written = draft.get().trim();
    if (!agent || stop || !written) return;
    draft.set("");
    send(written);
  }

  function onKeyDown(event) {
    // While Chinese is being composed, Enter picks the characters.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) onSubmit(event);
  }

  const option = (name) => html`<option key=${name} value=${name}>${agentName(name)}</option>`;
  return html`<form class="composer inset" onSubmit=${onSubmit}>
    <div class="row">
      <textarea ref=${box} rows="1" placeholder=${t("hint")} aria-label=${t("message")}
        value=${text} onInput=${({ target }) => draft.set(target.value)} onKeyDown=${onKeyDown} />
      <label class="bar muted fine">
        ${t("agent")}
        <select value=${agent} disabled=${!onAgent} onChange=${({ target }) => onAgent(target.value)}>
          ${agents.map(option)}
        </select>
      </label>
      ${stop && button(t("stop"), () => (stop(), box.current.focus()), { glyph: "stop" })}
      <button class="button primary square" aria-label=${t("send")} disabled=${!agent} hidden=${Boolean(stop)}>
        ${icon("send")}
      </button>
    </div>
  </form>`;
}
