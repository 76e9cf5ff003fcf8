// Finds out who is there, then shows the page that the address names.

import { failure } from "./components/basics.js";
import { Shell } from "./components/shell.js";
import { clearToast, Toast } from "./components/toast.js";
import { get, server, showAs } from "./lib/api.js";
import { go, link, useRoute } from "./lib/route.js";
import { loadSession } from "./lib/session.js";
import { html, render, useEffect, useEvent } from "./lib/view.js";
import { PAGES } from "./pages.js";
import { SignIn } from "./pages/sign-in.js";

const app = document.getElementById("app");
let visits = 0;

/** Draws everything afresh, as after a change of person or language. */
async function start() {
  const visit = ++visits;
  document.querySelectorAll("dialog:not(.drawer)").forEach((dialog) => dialog.close());
  clearToast();
  render(null, app);
  showAs(null);
  const { person, error } = await loadSession().then(
    (person) => ({ person }),
    (error) => ({ error }),
  );
  if (visit !== visits) return;
  showAs(person);
  if (person) render(html`<${Console} person=${person} />`, app);
  else if (error.status === 401) render(html`<${SignIn} restart=${start} />`, app);
  else render(html`<main class="alone stack">${failure(error, start)}</main>`, app);
}

function Console({ person }) {
  const route = useRoute();
  const pages = PAGES.filter((page) => page.visible?.(person) ?? true);
  const page = pages.find((each) => each.path === route.page);
  useEvent(server, "signed-out", start);
  useEffect(() => {
    if (page) document.title = `${page.title()} · Handrail`;
    else goHome();
  }, [page]);

  return html`<${Shell} person=${person} pages=${pages} current=${page} restart=${start}>
    ${page && html`<${page.View} key=${page.path} route=${route} person=${person} />`}
  <//>`;
}

async function goHome() {
  const address = location.hash;
  const { decides } = await get("/choices").catch(() => ({}));
  if (location.hash === address) go(link(decides ? "inbox" : "chat"), { replace: true });
}

render(html`<${Toast} />`, document.getElementById("toasts"));
start();
