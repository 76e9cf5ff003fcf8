// What surrounds every page: navigation, who is signed in, and the sample's warning.

import { fill, h } from "../lib/dom.js";
import { shortcuts } from "../lib/keys.js";
import { live } from "../lib/live.js";
import { choose, language, theme } from "../lib/preferences.js";
import { go, link } from "../lib/route.js";
import { actAs, signOut } from "../lib/session.js";
import { words } from "../lib/words.js";
import { avatar, countText, iconButton, toast } from "./basics.js";
import { dialog } from "./dialog.js";
import { icon } from "./icons.js";

const t = words({
  pages: ["Pages", "页面"],
  sample: ["Sample company", "示例公司"],
  open: ["Open to anyone on this machine, with no sign-in.", "无需登录，本机任何人都可访问。"],
  actAs: ["Act as", "切换身份"],
  offline: [
    "Connection lost. What you see may be out of date.",
    "连接已中断，页面内容可能已过时。",
  ],
  theme: ["Switch between light and dark", "切换浅色或深色"],
  keys: ["Keyboard shortcuts", "键盘快捷键"],
  signOut: ["Sign out", "退出登录"],
  goTo: ["Go to {page}", "前往{page}"],
});

export const brand = () => h("span.brand", h("img", { src: "icon.svg", alt: "" }), "Handrail");

export function languageButton(restart) {
  const [other, label] = language() === "en" ? ["zh", "中文"] : ["en", "English"];
  const onclick = () => (choose("language", other), restart());
  return h("button.button.quiet", { type: "button", lang: other, onclick }, label);
}

/** Returns the shell's `element`, its `main`, `mark(page)` for the current page, and `recount()`. */
export function shell({ person, pages, restart, signal }) {
  const attempt = (change) => change.then(restart, (error) => toast(error.message, "bad"));
  const main = h("main");
  const offline = h(
    "div.banner.bad",
    { role: "alert", hidden: true },
    icon("warning"),
    t("offline"),
  );
  const links = pages.map((page) =>
    h("a", { href: link(page.path) }, icon(page.icon), h("span", page.title()), h("span.count")),
  );
  const showKeys = () => dialog(t("keys"), h("div.dialog-body", keyList(pages)));

  const element = h(
    "div.shell",
    h(
      "aside.sidebar",
      brand(),
      h("nav.pages", { "aria-label": t("pages") }, links),
      h(
        "div.settings",
        languageButton(restart),
        iconButton(t("theme"), "theme", () =>
          choose("theme", theme() === "dark" ? "light" : "dark"),
        ),
        h("span.desktop", iconButton(t("keys"), "keyboard", showKeys)),
      ),
      h(
        "div.me",
        avatar(person),
        h("div.desktop", h("b", person.name || person.user_id), h("small", person.user_id)),
        !person.is_sample && iconButton(t("signOut"), "leave", () => attempt(signOut())),
      ),
    ),
    h("div.stage", person.is_sample && sampleBanner(person, attempt), offline, main),
  );

  const byNumber = pages.map((page, place) => [place + 1, () => go(link(page.path))]);
  shortcuts({ ...Object.fromEntries(byNumber), "?": showKeys }, signal);
  const recount = live({
    load: () => Promise.all(pages.map((page) => page.count?.())),
    show(counts) {
      offline.hidden = true;
      counts.forEach((count, place) => fill(links[place].lastChild, countText(count)));
    },
    fail: (error) => (offline.hidden = error.status > 0 && error.status < 500),
    signal,
    seconds: 5,
  });

  function mark(current) {
    document.title = `${current.title()} · Handrail`;
    links.forEach((each, place) => (each.ariaCurrent = pages[place] === current ? "page" : null));
  }
  return { element, main, mark, recount };
}

function sampleBanner(person, attempt) {
  const { people } = person;
  const identity = ({ tenant, user_id }) => `${tenant}/${user_id}`;
  const option = (each) => {
    const roles = each.roles.filter((role) => ["approver", "auditor"].includes(role));
    const label = [each.name, each.user_id, ...roles].join(" · ");
    return h(
      "option",
      { value: identity(each), selected: identity(each) === identity(person) },
      label,
    );
  };
  const tenants = [...new Set(people.map((each) => each.tenant))];
  const group = (tenant) =>
    h("optgroup", { label: tenant }, people.filter((each) => each.tenant === tenant).map(option));
  const onchange = (event) => attempt(actAs(event.target.value));
  return h(
    "section.banner.warn",
    { "aria-label": t("sample") },
    icon("unlocked"),
    h("p", h("b", t("sample")), " ", t("open")),
    h(
      "label",
      h("span.desktop", t("actAs")),
      h("select", { onchange, "aria-label": t("actAs") }, tenants.map(group)),
    ),
  );
}

function keyList(pages) {
  const rows = [
    ...pages.flatMap((page) => page.keys?.() ?? []),
    ...pages.map((page, place) => [place + 1, t("goTo", { page: page.title() })]),
    ["?", t("keys")],
  ];
  return h(
    "dl.keys",
    rows.map(([key, meaning]) => h("div", h("dt", meaning), h("dd", h("kbd", key)))),
  );
}
