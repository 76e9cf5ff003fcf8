import { field, notice } from "../components/basics.js";
import { brand, languageButton } from "../components/shell.js";
import { fill, h } from "../lib/dom.js";
import { currentRoute } from "../lib/route.js";
import { signIn } from "../lib/session.js";
import { words } from "../lib/words.js";

const t = words({
  title: ["Sign in", "登录"],
  about: ["Use the token that your administrator gave you.", "请使用管理员发给您的令牌。"],
  onward: ["Then you will go straight to what you opened.", "登录后将直接打开您要查看的内容。"],
  token: ["Token", "令牌"],
  refused: ["That token was not accepted", "令牌无效"],
});

export function signInPage(restart) {
  const token = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
  });
  const fault = h("div", { role: "alert" });

  function onsubmit(event) {
    event.preventDefault();
    signIn(token.value.trim()).then(restart, (error) => {
      const isRefusal = error.status === 401;
      fill(
        fault,
        notice("bad", isRefusal ? t("refused") : error.message, isRefusal && h("p", error.message)),
      );
      token.select();
    });
  }

  document.title = `${t("title")} · Handrail`;
  return h(
    "main.alone",
    brand(),
    h(
      "form.card.sign-in",
      { onsubmit },
      h(
        "div",
        h("h1", t("title")),
        h("p.muted", t("about"), " ", currentRoute().id && t("onward")),
      ),
      field(t("token"), token),
      fault,
      h("button.button.primary", t("title")),
    ),
    languageButton(restart),
  );
}
