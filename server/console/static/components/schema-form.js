// A form made from a tool's JSON schema. The server validates; this only picks fitting controls.

import { html } from "../lib/view.js";
import { visible } from "../lib/visible.js";
import { words } from "../lib/words.js";
import { field, quoted } from "./basics.js";
import { fieldName } from "./data.js";

const t = words({
  lines: ["One on each line.", "每行一项。"],
  json: ["{name} is not valid JSON.", "{name} 不是有效的 JSON。"],
  hidden: ["It came with hidden characters: {written}", "原值含有隐藏字符：{written}"],
  true: ["Yes", "是"],
  false: ["No", "否"],
});

/**
 * The form's `fields`, and `changed()`, which gives the arguments that differ from `values`.
 * What is typed is kept in `draft`, by the argument's name.
 */
export function schemaForm(schema, values, draft) {
  const inputs = Object.entries(schema.properties ?? {}).map(([name, property]) => ({
    name,
    property,
    required: schema.required?.includes(name) && property.type !== "array",
    ...inputFor(name, property, values[name]),
  }));
  const typedIn = (typed, { name, first }) => (Object.hasOwn(typed, name) ? typed[name] : first);

  function Fields() {
    const typed = draft.use();
    return inputs.map((input) => {
      const { name, property, required, tag, attributes, options, hint } = input;
      const onInput = ({ target }) => draft.set({ ...typed, [name]: target.value });
      const state = { ...attributes, required, onInput, value: typedIn(typed, input) };
      const written = JSON.stringify(values[name] ?? "");
      const hidden = visible(written) !== written && t("hidden", { written });
      const notes = [quoted(property.description), hint, hidden].filter(Boolean);
      const about = notes.length > 0 && notes.map((note) => [note, " "]);
      return field(fieldName(name), html`<${tag} ...${state}>${options}<//>`, about);
    });
  }

  function changed() {
    const touched = inputs.filter((input) => typedIn(draft.get(), input) !== input.first);
    return Object.fromEntries(touched.map(({ name, read }) => [name, read(draft.get()[name])]));
  }
  return { fields: html`<${Fields} />`, changed };
}

/** A control's `tag`, the text that it has `first`, and how to `read` a value from its text. */
function inputFor(name, property, value) {
  const options = property.enum ?? (property.type === "boolean" && [true, false]);
  if (options) return choice(options.includes(value) ? options : [value, ...options], value);
  if (property.type === "array" && ["string", "integer", "number"].includes(property.items?.type)) {
    const read = (text) =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
    return { ...lines((value ?? []).join("\n")), read, hint: t("lines") };
  }
  if (["object", "array"].includes(property.type) || (typeof value === "object" && value))
    return {
      ...lines(JSON.stringify(value ?? null, null, 2), "code"),
      read: (text) => parse(name, text),
    };
  return scalar(property, String(value ?? ""));
}

const lines = (first, kind) => ({ tag: "textarea", attributes: { rows: 4, class: kind }, first });

function choice(values, value) {
  const label = (each) => (typeof each === "boolean" ? t(each) : String(each ?? "–"));
  const options = values.map((each, place) => html`<option value=${place}>${label(each)}</option>`);
  return { tag: "select", options, first: `${values.indexOf(value)}`, read: (at) => values[at] };
}

/** Numbers are sent as they were typed, so that no amount passes through a float. */
function scalar(property, first) {
  const isText = property.type === "string" && !property.format;
  const attributes = { type: property.format === "date" ? "date" : "text" };
  const control = first.includes("\n") ? lines(first) : { tag: "input", attributes, first };
  return { ...control, read: (text) => (text || isText ? text : null) };
}

function parse(name, text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(t("json", { name: fieldName(name) }));
  }
}
