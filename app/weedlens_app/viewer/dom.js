// Building elements. Text always goes in as text, never as markup.

/** h("button.primary", {onclick, title: "…"}, "Open"). Children that are null or false are left out. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
