// A dialog keeps showing what it was opened with, whatever the page behind it loads meanwhile.

import { html, render, useLayoutEffect, useRef, useState } from "../lib/view.js";
import { words } from "../lib/words.js";
import { button, field, iconButton, notice, once } from "./basics.js";

const t = words({
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  blank: ["{label} can't be blank.", "请填写{label}。"],
});

const MAX_NOTE = 2000;

/** A modal dialog. `kind` "drawer" slides in from the side. While `isHeld`, it can't be closed. */
export function Dialog({ title, kind, isHeld, onClose, children }) {
  const element = useRef(null);
  useLayoutEffect(() => {
    element.current.showModal();
    element.current.querySelector("input, textarea, select, [type=submit]")?.focus();
  }, []);
  // A browser lets a second Escape through, even if the first was refused.
  const closed = () => (isHeld ? element.current?.showModal() : onClose());
  return html`<dialog ref=${element} class=${kind} aria-label=${title} onClose=${closed}
    onCancel=${(event) => isHeld && event.preventDefault()}>
    <header class="bar spread">
      <h2>${title}</h2>
      ${iconButton(t("close"), "close", () => isHeld || element.current.close())}
    </header>
    ${children}
  </dialog>`;
}

/** Draws a component over the page, until it calls `onClose(result)`. Resolves with that result. */
function overPage(Component, props) {
  const root = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    function onClose(result) {
      root.querySelector("dialog")?.close(); // this gives the focus back
      render(null, root);
      root.remove();
      resolve(result);
    }
    render(html`<${Component} ...${props} onClose=${onClose} />`, root);
  });
}

export const tell = (title, body) =>
  overPage(Dialog, { title, children: html`<div class="dialog-body stack gap-16">${body}</div>` });

/**
 * Ask before doing something, and resolve with what `submit` returns; or undefined, if cancelled.
 * `submit` is given the values of the body's named fields. If it throws, the dialog shows why and
 * keeps what was typed. While it is under way the dialog stays, as closing would take nothing back.
 * `note` adds a box to write in: `{ label, hint, required, draft }`. Its value is named `note`.
 */
export const confirmWith = (question) => overPage(Confirmation, question);

function Confirmation({ title, body, note, label, kind = "primary", submit, onClose }) {
  const [{ isBusy, fault }, setState] = useState({});
  const confirm = useRef(null);
  useLayoutEffect(() => void (fault && confirm.current.focus()), [fault]);

  async function onSubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    const values = Object.fromEntries(new FormData(event.target));
    if (note?.required && !values.note.trim()) return setState({ fault: new Error(t("blank", note)) });
    setState({ isBusy: true });
    try {
      const result = await submit(values);
      if (note) note.draft.set("");
      onClose(result);
    } catch (fault) {
      setState({ fault });
    }
  }

  function onKeyDown(event) {
    if (event.key !== "Enter") return;
    // A key that is still held from opening this dialog must not confirm it too.
    if (event.repeat) event.preventDefault();
    else if (event.ctrlKey || event.metaKey) event.currentTarget.requestSubmit();
  }

  return html`<${Dialog} title=${title} isHeld=${isBusy} onClose=${onClose}>
    <form onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
      <div class="dialog-body stack gap-16">
        ${body}${note && html`<${Note} ...${note} />`}
        <div role="alert">${fault && notice("bad", fault.message)}</div>
      </div>
      <footer class="bar">
        ${button(t("cancel"), onClose, { disabled: isBusy })}
        <button type="submit" class="button ${kind}" ref=${confirm} disabled=${isBusy} onClick=${once()}>
          ${label}
        </button>
      </footer>
    </form>
  <//>`;
}

function Note({ label, hint, required, draft, maxlength = MAX_NOTE }) {
  const typing = { value: draft.use(), onInput: ({ target }) => draft.set(target.value) };
  const box = html`<textarea name="note" rows="3" ...${{ required, maxlength, ...typing }} />`;
  return field(label, box, hint);
}
