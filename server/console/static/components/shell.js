// What surrounds every page: navigation, who is signed in, and the banners.

import { useKeys } from "../lib/keys.js";
import { useLive } from "../lib/live.js";
import { choose, language, theme } from "../lib/preferences.js";
import { go, link } from "../lib/route.js";
import { actAs, isApprover, signOut } from "../lib/session.js";
import { html } from "../lib/view.js";
import { words } from "../lib/words.js";
import { avatar, button, countView, iconButton } from "./basics.js";
import { tell } from "./dialog.js";
import { FreezeBanners } from "./freezes.js";
import { icon, logo } from "./icons.js";
import { roleName } from "./requests.js";
import { toast } from "./toast.js";

const t = words({
  pages: ["Pages", "页面"],
  sample: ["Sample company", "示例公司"],
  open: [
    "This sample company is open to anyone on this machine.",
    "这是示例公司，本机任何人都可访问。",
  ],
  youAre: ["You are {name} ({role}).", "您当前是{name}（{role}）。"],
  switchTo: ["Switch to {name} ({role})", "切换为{name}（{role}）"],
  actAs: ["Act as", "切换身份"],
  others: ["Others…", "其他人…"],
  goOn: ["Continue as them", "以该身份继续"],
  offline: ["Connection lost. What you see may be out of date.", "连接已中断，页面内容可能已过时。"],
  no_roles: [
    "Your company's sign-in sent no roles, so you have none. Ask your administrator to check HANDRAIL_OIDC_ROLES_CLAIM.",
    "公司登录服务未提供角色，因此您没有任何角色。请联系管理员检查 HANDRAIL_OIDC_ROLES_CLAIM。",
  ],
  too_many_groups: [
    "You are in too many groups for your company's sign-in to send them, so you have no roles. Ask your administrator to assign groups to this application, or to use app roles.",
    "您所在的组过多，公司登录服务未提供组信息，因此您没有任何角色。请联系管理员为本应用分配组，或改用应用角色。",
  ],
  theme: ["Switch between light and dark", "切换浅色或深色"],
  keys: ["Keyboard shortcuts", "键盘快捷键"],
  signOut: ["Sign out", "退出登录"],
  goTo: ["Go to {page}", "前往{page}"],
});

const SAMPLE_ASKS = "default/zhangsan";
const SAMPLE_DECIDES = "default/wangwu";

export const brand = () => html`<span class="brand bar">${logo()}Handrail</span>`;

export function languageButton(restart) {
  const [other, label] = language() === "en" ? ["zh", "中文"] : ["en", "English"];
  const onClick = () => (choose("language", other), restart());
  return html`<button type="button" class="button quiet" lang=${other} onClick=${onClick}>${label}<//>`;
}

export function Shell({ person, pages, current, restart, children }) {
  const count = () => Promise.all(pages.map((page) => page.count?.()));
  const { data: counts = [], error } = useLive(count, "", { seconds: 5 });
  const attempt = (change) => change.then(restart, (error) => toast(error.message, "bad"));
  const showKeys = () => tell(t("keys"), keyList(pages));
  const switchTheme = () => choose("theme", theme() === "dark" ? "light" : "dark");
  const byNumber = pages.map((page, place) => [place + 1, () => go(link(page.path))]);
  useKeys({ ...Object.fromEntries(byNumber), "?": showKeys });

  const pageLink = (page, place) =>
    html`<a class="bar" href=${link(page.path)} aria-current=${page === current ? "page" : null}>
      ${icon(page.icon)}<span>${page.title()}</span>${countView(counts[place])}
    </a>`;
  return html`<div class="shell">
    <aside class="sidebar column">
      ${brand()}
      <nav class="pages stack gap-2" aria-label=${t("pages")}>${pages.map(pageLink)}</nav>
      <div class="bar gap-2">
        ${languageButton(restart)}${iconButton(t("theme"), "theme", switchTheme)}
        <span class="desktop">${iconButton(t("keys"), "keyboard", showKeys)}</span>
      </div>
      <div class="me bar">
        ${avatar(person)}
        <div class="desktop"><b>${person.name || person.user_id}</b><small>${person.user_id}</small></div>
        ${!person.is_sample && iconButton(t("signOut"), "leave", () => attempt(signOut()))}
      </div>
    </aside>
    <div class="stage column">
      ${person.is_sample && sampleBanner(person, attempt)}
      <div role="alert">
        ${error && troubleBanner(error, restart)}${rolesBanner()}<${FreezeBanners} person=${person} />
      </div>
      <main class="scrolls">${children}</main>
    </div>
  </div>`;
}

const banner = (text, action) =>
  html`<div class="banner bar bad">${icon("warning")}<p>${text}</p>${action}</div>`;

/** The server says in the address why a company's sign-in gave no roles. */
function rolesBanner() {
  const cause = new URLSearchParams(location.search).get("sign_in");
  return ["no_roles", "too_many_groups"].includes(cause) && banner(t(cause));
}

function troubleBanner({ status, message }, restart) {
  if (status === 412) return banner(message, button(t("goOn"), restart));
  return !(status > 0 && status < 500) && banner(t("offline"));
}

function sampleBanner(person, attempt) {
  const identity = ({ tenant, user_id }) => `${tenant}/${user_id}`;
  const about = ({ name, roles }) => ({
    name,
    role: roleName(["approver", "auditor"].find((role) => roles.includes(role)) ?? "employee"),
  });
  const others = person.people.filter((each) => identity(each) !== identity(person));
  const option = (each) =>
    html`<option value=${identity(each)}>${each.name} · ${each.user_id} · ${about(each).role}</option>`;
  const group = ([tenant, some]) => html`<optgroup label=${tenant}>${some.map(option)}</optgroup>`;
  const counterpart = others.find(
    (each) => identity(each) === (isApprover(person) ? SAMPLE_ASKS : SAMPLE_DECIDES),
  );
  return html`<section class="banner bar warn" aria-label=${t("sample")}>
    ${icon("unlocked")}
    <p><b>${t("youAre", about(person))}</b> <span class="desktop">${t("open")}</span></p>
    ${
      counterpart &&
      button(t("switchTo", about(counterpart)), () => attempt(actAs(identity(counterpart))))
    }
    <select aria-label=${t("actAs")} onChange=${({ target }) => attempt(actAs(target.value))}>
      <option hidden selected>${t("others")}</option>
      ${[...Map.groupBy(others, (each) => each.tenant)].map(group)}
    </select>
  </section>`;
}

function keyList(pages) {
  const rows = [
    ...pages.flatMap((page) => page.keys?.() ?? []),
    ...pages.map((page, place) => [place + 1, t("goTo", { page: page.title() })]),
    ["?", t("keys")],
  ];
  const row = ([key, meaning]) =>
    html`<div class="bar spread"><dt>${meaning}</dt><dd><kbd>${key}</kbd></dd></div>`;
  return html`<dl class="stack gap-8">${rows.map(row)}</dl>`;
}
