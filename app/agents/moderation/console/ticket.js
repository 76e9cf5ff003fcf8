// One ticket. Opening it takes it, so that no other moderator is given it meanwhile.

import { button, failure, loading, toast } from "../../components/basics.js";
import { itemView } from "../../components/queue.js";
import { post, send } from "../../lib/api.js";
import { fill, redraw } from "../../lib/dom.js";
import { shortcuts } from "../../lib/keys.js";
import { live } from "../../lib/live.js";
import { words } from "../../lib/words.js";
import { evidence } from "./evidence.js";
import { DECISIONS, name } from "./names.js";

const t = words({
  approve: ["{id} is live", "{id} 已通过"],
  remove: ["{id} is removed", "{id} 已删除"],
  penalise: ["{id} is removed, and its author penalised", "{id} 已删除，作者已受处罚"],
});

const LOOKS = { approve: { kind: "primary", glyph: "check" }, remove: { kind: "danger" } };
const RENEW_SECONDS = 60;
const GLANCE_MS = 400; // a key that is pressed twice must not decide the next item unseen

export function openTicket({ root, id, person, signal, done }) {
  const path = `/moderation/tickets/${encodeURIComponent(id)}`;
  const buttons = Object.entries(DECISIONS).map(([decision, key]) =>
    button(name(decision), () => decide(decision), { key, ...LOOKS[decision] }),
  );
  const enable = (can) => buttons.forEach((each) => (each.disabled = !can));
  let isShown = false;

  async function decide(decision) {
    if (buttons[0].disabled) return;
    enable(false);
    try {
      const outcome = await post(`${path}/decision`, { decision });
      toast(t(decision, { id: outcome.content_id }));
      done();
    } catch (error) {
      if (error.status === 409) return lose(error);
      toast(error.message, "bad");
      enable(true);
    }
  }

  function lose(error) {
    toast(error.message, "info");
    done();
  }

  function show({ lease_until, ...ticket }) {
    if (!isShown) setTimeout(() => enable(true), GLANCE_MS);
    isShown = true;
    redraw(root, ticket, () => itemView(evidence(ticket, person), buttons));
  }

  function fail(error) {
    if (error.status === 409) lose(error);
    else if (!isShown) redraw(root, error.message, () => failure(error, refresh));
  }

  enable(false);
  fill(root, loading());
  const take = () => post(`${path}/take`, {});
  const refresh = live({ load: take, show, fail, signal, seconds: RENEW_SECONDS });
  const keys = Object.entries(DECISIONS).map(([decision, key]) => [
    key.toLowerCase(),
    () => decide(decision),
  ]);
  shortcuts(Object.fromEntries(keys), signal);
  // If this is lost, the lease runs out by itself.
  signal.addEventListener("abort", () => send("POST", `${path}/release`, {}, {}).catch(() => {}));
}
