import { iconButton } from "../../components/basics.js";
import { confirmWith } from "../../components/dialog.js";
import { icon } from "../../components/icons.js";
import { List, useList } from "../../components/list.js";
import { backLink } from "../../components/queue.js";
import { toast } from "../../components/toast.js";
import { get, send } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { go, link } from "../../lib/route.js";
import { html, useMemo } from "../../lib/view.js";
import { words } from "../../lib/words.js";
import { Conversation } from "./conversation.js";
import { agentName } from "./opening.js";
import { boxOf, newId, sentIn } from "./turn.js";

const t = words({
  title: ["Chat", "对话"],
  new: ["New", "新对话"],
  earlier: ["Your conversations", "历史对话"],
  conversation: ["Conversation", "对话内容"],
  search: ["Search what you asked", "搜索您的提问"],
  none: ["No conversations yet", "暂无对话"],
  noneAbout: ["Your conversations will be listed here.", "您的对话会显示在这里。"],
  delete: ["Delete", "删除"],
  deleteThis: ["Delete this conversation", "删除此对话"],
  deleteTitle: ["Delete this conversation?", "删除此对话？"],
  deleteAbout: [
    "This can't be undone. Its requests and hand-overs stay, with the questions that led to them, and one that is waiting can still be approved. The audit log is kept.",
    "删除后无法恢复。其中的申请、转人工工单及对应的提问会保留，待审批的申请仍可能被批准。审计记录不受影响。",
  ],
  deleted: ["The conversation is deleted.", "对话已删除。"],
  busy: ["It is still being answered. Try again in a moment.", "对话仍在处理中，请稍后再试。"],
});

export const chatPage = { path: "chat", icon: "chat", title: () => t("title"), View: Chat };

function Chat({ route: { id, query }, person }) {
  const chats = useList({ load: (query) => get("/chats", query), seconds: 15 }, { q: query.q });
  const shownId = useMemo(() => id || newId(), [id]);
  const linkTo = (id, more) => link("chat", id, { q: query.q, ...more });
  const replace = (...address) => go(linkTo(...address), { replace: true });
  const row = (chat) => ({
    href: linkTo(chat.id),
    open: chat.id === id,
    title: chat.title,
    text: `${agentName(chat.agent)} · ${moment(chat.updated_at)}`,
  });

  async function remove() {
    if (!(await confirmDeletion(id))) return;
    for (const kept of [boxOf(id), sentIn(id)]) kept.set("");
    chats.drop(id);
    toast(t("deleted"));
    replace("");
  }

  return html`<div class="split chat ${query.list ? "" : "opened"}">
    <section class="listing column">
      <header class="bar spread">
        <h1>${t("title")}</h1>
        <a class="button" href=${link("chat")}>${icon("plus")}${t("new")}</a>
      </header>
      <${List} list=${chats} row=${row} search=${t("search")} nothing=${[t("none"), t("noneAbout")]}
        onQuery=${({ q }) => replace(id, { q, list: 1 })} />
    </section>
    <section class="pane column" aria-label=${t("conversation")}>
      <header class="bar">
        ${backLink(t("earlier"), linkTo(id, { list: 1 }))}
        ${id && iconButton(t("deleteThis"), "trash", remove)}
      </header>
      <${Conversation} key=${shownId} id=${shownId} isNew=${!id} person=${person}
        onStart=${() => replace(shownId)} />
    </section>
  </div>`;
}

function confirmDeletion(id) {
  return confirmWith({
    title: t("deleteTitle"),
    body: html`<p>${t("deleteAbout")}</p>`,
    label: t("delete"),
    kind: "danger",
    submit: () =>
      send("DELETE", `/chats/${encodeURIComponent(id)}`).catch((error) => {
        if (error.status === 404) return true; // it is gone already
        throw error.status === 409 ? new Error(t("busy")) : error;
      }),
  });
}
