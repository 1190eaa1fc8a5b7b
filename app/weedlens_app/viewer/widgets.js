// Small controls. Each is built once and then told what to show, so a drag or the keyboard focus is never lost.

import { clamp, fill, h } from "./dom.js";

/** Returns a function that calls `build` only when its argument differs from the last one. */
export function whenChanged(build) {
  let last;
  return (value) => {
    const now = JSON.stringify(value);
    if (now !== last) build(value);
    last = now;
  };
}

/** A range with a box to type in. Both report while they move. */
export function slider({ title, help, min, max, step, unit = "", onInput }) {
  const limits = { min, max, step };
  const range = h("input", { type: "range", ...limits, "aria-label": title, oninput: () => onInput(range.valueAsNumber) });
  const typed = h("input", { type: "number", ...limits, step: "any", "aria-label": `${title}, as a number` });
  let shown;
  typed.oninput = () => typed.value !== "" && typed.validity.valid && onInput(typed.valueAsNumber);
  typed.onchange = () => {
    typed.value = typed.value === "" ? shown : clamp(typed.valueAsNumber, min, max);
    if (typed.valueAsNumber !== shown) onInput(typed.valueAsNumber);
  };
  const element = h(".slider", { title: help }, h("span.name", {}, title), h("span.value", {}, typed, h("span.muted", {}, unit)), range);
  const show = (value) => {
    if (value === shown) return;
    shown = range.value = value;
    range.style.setProperty("--filled", `${(100 * (value - min)) / (max - min)}%`);
    if (typed.valueAsNumber !== value) typed.value = value;
  };
  return { element, show };
}

/** Buttons that stay pressed. `show` takes [{ value, title, help, disabled }] and the chosen values. */
export function buttons(selector, label, onChoose) {
  const element = h(selector, { role: "group", "aria-label": label });
  const build = whenChanged((options) =>
    fill(element, options.map(({ value, title = value }) => h("button", { value, onclick: () => onChoose(value) }, title))),
  );
  const show = (options, ...chosen) => {
    build(options.map(({ value, title }) => ({ value, title })));
    options.forEach(({ value, disabled = false, help = "" }, index) => {
      Object.assign(element.children[index], { disabled, title: help, ariaPressed: chosen.includes(value) });
    });
  };
  return { element, show };
}

/** A labelled list. `show` takes [value, title] pairs and the chosen value. */
export function menu(title, onChoose) {
  const select = h("select", { "aria-label": title, onchange: () => onChoose(select.value) });
  const build = whenChanged((options) => fill(select, options.map(([value, text]) => h("option", { value }, text))));
  const show = (options, chosen) => {
    build(options);
    select.value = chosen;
  };
  return { element: h("label.field", {}, h("span.name", {}, title), select), show };
}

export function filePicker(selector, text, { name, accept = "" }, onFile) {
  const input = h("input", { type: "file", name, accept, hidden: true });
  input.onchange = () => {
    if (input.files[0]) onFile(input.files[0]);
    input.value = "";
  };
  const button = h(selector, { onclick: () => input.click() }, text);
  return { element: h("span.picker", {}, button, input), button };
}

/** `rows` are objects with the same keys. The first column heads each row. */
export function table(rows) {
  const line = ([first, ...rest]) => h("tr", {}, h("th", { scope: "row" }, first), rest.map((cell) => h("td", {}, cell)));
  const head = h("tr", {}, Object.keys(rows[0]).map((name) => h("th", { scope: "col" }, name)));
  return h(".scrolls", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map((row) => line(Object.values(row))))));
}

export function swatch(colour, dashed) {
  return h(dashed ? "span.swatch.dashed" : "span.swatch", { style: { "--colour": colour } });
}
