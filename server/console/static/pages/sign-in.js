import { field, loading, notice } from "../components/basics.js";
import { brand, languageButton } from "../components/shell.js";
import { useGet } from "../lib/live.js";
import { link, useRoute } from "../lib/route.js";
import { signIn } from "../lib/session.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/view.js";
import { inLanguage, words } from "../lib/words.js";

const t = words({
  title: ["Sign in", "登录"],
  about: ["Use the token that your administrator gave you.", "请使用管理员发给您的令牌。"],
  aboutCompany: ["Use your company account.", "请使用公司账号登录。"],
  onward: ["Then you will go straight to what you opened.", "登录后将直接打开您要查看的内容。"],
  company: ["Sign in with {name}", "使用 {name} 登录"],
  leaveCompany: ["Sign out of {name}", "退出 {name}"],
  useToken: ["Use a token instead", "改用令牌登录"],
  token: ["Token", "令牌"],
  badToken: ["That token was not accepted. It may have expired.", "令牌无效，可能已过期。"],
  failed: ["You were not signed in", "登录未成功"],
});

// Why the server sent the browser back from the company's sign-in.
const FAULTS = {
  expired: [
    "That sign-in took too long, or was begun in another browser. Try again.",
    "此次登录已超时，或并非在本浏览器中发起，请重试。",
  ],
  declined: ["The sign-in was cancelled, or your company refused it.", "登录已取消，或被公司拒绝。"],
  refused: [
    "Your account could not be confirmed. The server's log tells your administrator why.",
    "无法确认您的账号。管理员可在服务器日志中查看原因。",
  ],
  revoked: [
    "Your access has been revoked. Ask your administrator.",
    "您的访问权限已被撤销，请联系管理员。",
  ],
  unreachable: [
    "Your company's sign-in can't be reached. Try again later.",
    "无法连接公司登录服务，请稍后重试。",
  ],
};

export function SignIn({ restart }) {
  const route = useRoute();
  const { data: company, error } = useGet("/session/oidc");
  const isKnown = company !== undefined || Boolean(error);
  const fault = new URLSearchParams(location.search).get("sign_in");
  const why = Object.hasOwn(FAULTS, fault) && inLanguage(FAULTS[fault]);
  const card = useRef(null);
  useLayoutEffect(() => {
    document.title = `${t("title")} · Handrail`;
    card.current.querySelector("a, input")?.focus();
  }, [isKnown]);

  const form = html`<${TokenForm} restart=${restart} isOnlyWay=${!company} />`;
  const ways = company
    ? [companyLinks(company, route), html`<details><summary>${t("useToken")}</summary>${form}<//>`]
    : form;
  const about = [t(company ? "aboutCompany" : "about"), " ", route.id && t("onward")];
  return html`<main class="alone stack">
    ${brand()}
    <div class="card sign-in stack gap-16" ref=${card}>
      <div><h1>${t("title")}</h1><p class="muted">${isKnown && about}</p></div>
      <div role="alert">${why && notice("bad", t("failed"), why)}</div>
      ${isKnown ? ways : loading()}
    </div>
    ${languageButton(restart)}
  </main>`;
}

function companyLinks({ name, sign_in_url, sign_out_url }, { page, id, query }) {
  const start = new URL(sign_in_url);
  if (page) start.searchParams.set("return_to", link(page, id, query));
  return [
    html`<a class="button primary" href=${start}>${t("company", { name })}</a>`,
    sign_out_url &&
      html`<a class="button quiet" href=${sign_out_url}>${t("leaveCompany", { name })}</a>`,
  ];
}

function TokenForm({ restart, isOnlyWay }) {
  const [fault, setFault] = useState("");

  async function submit(event) {
    event.preventDefault();
    const { token } = event.target.elements;
    try {
      await signIn(token.value.trim());
      history.replaceState(null, "", location.pathname + location.hash); // without an earlier fault
      restart();
    } catch (error) {
      setFault(error.status === 401 ? t("badToken") : error.message);
      token.select();
    }
  }

  const box = html`<input type="password" name="token" required autocomplete="current-password" />`;
  return html`<form class="stack gap-8" onSubmit=${submit}>
    ${field(t("token"), box)}
    <div role="alert">${fault && notice("bad", fault)}</div>
    <button class="button ${isOnlyWay ? "primary" : ""}">${t("title")}</button>
  </form>`;
}
