// An answer's Markdown. marked only parses it: the elements are built here, from its tokens, so
// no text is ever read as HTML, and nothing is made that would load by itself.

import { html } from "../../lib/view.js";
import { Marked } from "../../vendor/marked/marked.esm.js";

// CommonMark sees no bold in 订单**“甲”**已取消, as it expects spaces around punctuation.
const chineseBold = {
  name: "chineseBold",
  level: "inline",
  tokenizer(source) {
    const [raw, text] = /^\*\*([^\s*][^*\n]*?)(?<!\s)\*\*/.exec(source) ?? [];
    if (/[\p{Script=Han}：，。（）]/u.test(text ?? ""))
      return { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) };
  },
};
const off = () => undefined;
const parser = new Marked({
  breaks: true,
  tokenizer: { html: off, tag: off, def: off },
  extensions: [chineseBold],
});

// A piece that the parser must not touch is replaced by its number between two private characters.
const HELD = /\uE000(\d+)\uE001/;
// Read as Markdown, "1~2 or 3~4", "&#51;" and "2*3*4" would show figures that no guard has checked.
const LITERAL = /(?<!~)~(?!~)|&(?=#)|[\uE000\uE001]/g;
const TIMES = /(?<=[\d\uE001])\*+(?=[\d\uE000])/g;
// A figure's span may run over markup, as in **259.80** CNY.
const WITHOUT_MARKUP = /[^*`|\n]*\d[^*`|\n]*/;

/** `spans` are `{ start, end }` in code points, in order. `draw(text, span)` shows each of them. */
export function markdown(text, spans = [], draw) {
  const held = [];
  const hold = (text, view = text) => `\uE000${held.push({ text, view }) - 1}\uE001`;
  const holdAsText = (text) => hold(text);
  const letters = [...text];
  const between = (start, end) => letters.slice(start, end).join("");
  const literal = (piece) => piece.replace(LITERAL, holdAsText);

  let [source, done] = ["", 0];
  for (const span of spans) {
    if (span.start < done) continue;
    const whole = between(span.start, span.end);
    const { 0: inner, index } = WITHOUT_MARKUP.exec(whole) ?? { 0: whole, index: 0 };
    source += literal(between(done, span.start) + whole.slice(0, index));
    source += hold(inner, link(draw(inner, span), inner, inner)); // an address is traced like a figure
    done = span.start + [...(whole.slice(0, index) + inner)].length;
  }
  source += literal(between(done));

  const restore = (piece, as = "view") =>
    piece.split(HELD).map((part, n) => (n % 2 ? held[part][as] : part));
  const tokens = parser.lexer(source.replace(TIMES, holdAsText));
  return html`<div class="markdown stack gap-8">${elements(tokens, restore)}</div>`;
}

function elements(tokens, restore) {
  const inside = (token) => elements(token.tokens, restore);
  const around = (tag, token, attributes) => html`<${tag} ...${attributes}>${inside(token)}<//>`;
  const row = (tag, cells) =>
    html`<tr>${cells.map((cell) => around(tag, cell, { class: cell.align }))}</tr>`;
  const item = (token) => around("li", token, /^\s*(?<value>\d+)/.exec(token.raw)?.groups);
  const textOf = (piece) => restore(piece, "text").join("");

  return tokens.map((token) => {
    switch (token.type) {
      case "space":
        return null;
      case "text":
        return token.tokens ? inside(token) : restore(token.text);
      case "escape":
        return token.text;
      case "paragraph":
        return around("p", token);
      case "heading":
        return around(token.depth < 3 ? "h2" : "h3", token);
      case "strong":
      case "em":
      case "del":
      case "blockquote":
        return around(token.type, token);
      case "br":
      case "hr":
        return html`<${token.type} />`;
      case "codespan":
        return html`<code>${restore(token.text)}</code>`;
      case "code":
        return html`<pre tabindex="0"><code>${restore(token.text)}</code></pre>`;
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "list":
        return html`<${token.ordered ? "ol" : "ul"}>${token.items.map(item)}<//>`;
      case "table":
        return html`<div class="sheet" tabindex="0">
          <table>
            <thead>${row("th", token.header)}</thead>
            <tbody>${token.rows.map((cells) => row("td", cells))}</tbody>
          </table>
        </div>`;
      case "link":
      case "image":
        return link(inside(token), textOf(token.text), textOf(token.href));
      default:
        return restore(token.raw);
    }
  });
}

/** A link opens only on a click, and says where it leads. An image is such a link too. */
function link(label, text, address) {
  const url = URL.parse(address);
  if (!["http:", "https:", "mailto:"].includes(url?.protocol)) return label;
  return html`
    <a href=${url.href} title=${url.href} target="_blank" rel="noopener noreferrer">
      ${text ? label : address}
    </a>
    ${text && text !== address && html`<small> (${url.host || url.pathname})</small>`}
  `;
}
