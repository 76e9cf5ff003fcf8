import { failure, loading } from "../../components/basics.js";
import { icon } from "../../components/icons.js";
import { backLink } from "../../components/queue.js";
import { get } from "../../lib/api.js";
import { fill, h, redraw } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { live, successive } from "../../lib/live.js";
import { link } from "../../lib/route.js";
import { words } from "../../lib/words.js";
import { conversation } from "./conversation.js";

const t = words({
  title: ["Chat", "对话"],
  new: ["New", "新对话"],
  earlier: ["Your conversations", "历史对话"],
  conversation: ["Conversation", "对话内容"],
  none: ["Your conversations will be listed here.", "您的对话会显示在这里。"],
});

export const chatPage = {
  path: "chat",
  icon: "chat",
  title: () => t("title"),

  open({ root, route, person, recount, signal }) {
    const list = h("div", loading());
    const pane = h("section.pane", { "aria-label": t("conversation") });
    const header = h(
      "header",
      h("h1", t("title")),
      h("a.button", { href: link("chat") }, icon("plus"), t("new")),
    );
    const split = h("div.split.chat", h("section.listing", header, list), pane);
    const nextConversation = successive(signal);
    let openId, chats;

    const refresh = live({
      load: () => get("/chats"),
      show: (found) => ((chats = found.items), draw()),
      fail: (error) => chats || redraw(list, error.message, () => failure(error, refresh)),
      signal,
      seconds: 15,
    });

    function draw() {
      if (chats)
        redraw(list, [chats, openId], () =>
          chats.length ? h("ul.entries", chats.map(entry)) : h("p.nothing", t("none")),
        );
    }

    function entry({ id, title, agent, updated_at }) {
      const attributes = {
        href: link("chat", id),
        "aria-current": id === openId && "true",
        "data-key": id,
      };
      return h(
        "li",
        h(
          "a.entry",
          attributes,
          h("div", h("span.clipped", title), h("small", `${agent} · ${moment(updated_at)}`)),
        ),
      );
    }

    function follow({ id, query }) {
      split.classList.toggle("opened", !query.list);
      if (id === openId) return;
      openId = id;
      const talk = conversation({
        id,
        person,
        signal: nextConversation(),
        onStart(newId) {
          openId = newId;
          history.replaceState(null, "", link("chat", newId));
          refresh();
        },
        onChange: () => (refresh(), recount()),
      });
      fill(pane, backLink(t("earlier"), link("chat", "", { list: 1 })), talk);
      draw();
    }

    root.append(split);
    follow(route);
    return follow;
  },
};
