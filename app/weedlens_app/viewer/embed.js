// Puts one of the viewer's modules into a host page, inside a shadow root so that it looks the same in each.
//
// A module NAME.js exports `mount(root, host)`, which builds its elements in `root` and may return
// `{ update(data) }`. It gets base.css and NAME.css. `host.send(event, value)` reports to the Python side.
// In Streamlit, `streamlit_ui.embedding.viewer("NAME", key=…, data=…, events=[…])` calls this, and calls
// `update` with `data` on every run of the script; `mount` runs only once.

import { h } from "./dom.js";

const mounted = new WeakMap();
const lasting = new Map();

/** With `lasts`, the module keeps its state while the user visits another page of the app. */
export async function embed(parent, name, { data, send, lasts } = {}) {
  if (!mounted.has(parent)) mounted.set(parent, (lasts && lasting.get(name)) || start(name));
  const instance = mounted.get(parent);
  if (lasts) lasting.set(name, instance);
  if (instance.element.parentNode !== parent) parent.append(instance.element);
  instance.host.send = send;
  (await instance.view)?.update?.(data);
}

function start(name) {
  const element = h(`.weedlens-${name}`);
  const shadow = element.attachShadow({ mode: "open" });
  const root = h(`.viewer.${name}`);
  const host = {};
  const sheets = ["base", name].map(async (sheet) => {
    const response = await fetch(new URL(`${sheet}.css`, import.meta.url));
    return new CSSStyleSheet().replace(await response.text());
  });
  const view = Promise.all([import(`./${name}.js`), ...sheets]).then(([module, ...loaded]) => {
    shadow.adoptedStyleSheets = loaded;
    shadow.append(root);
    return module.mount(root, host);
  });
  return { element, host, view };
}
