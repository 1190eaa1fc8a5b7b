// Reviewing a visit: its gallery, and one photo at a time.
//
// data: { address, visit, observer }

import { Checklist } from "./checklist.js";
import { Desk, explain } from "./desk.js";
import { fill, h } from "./dom.js";
import { Editor } from "./editor.js";
import { Gallery } from "./gallery.js";

const POLL_MS = 2000;
const NAME_KEY = "weedlens-reviewer";

export function mount(root) {
  let shown;
  return {
    update({ address, visit, observer }) {
      if (shown?.visit !== visit) shown = new Review(root, visit, observer);
      shown.resume(address);
    },
  };
}

class Review {
  #poll = 0;
  #typing = null;

  constructor(root, visit, observer) {
    Object.assign(this, { root, visit, desk: new Desk() });
    this.name = h("input", {
      value: remembered() || observer,
      maxLength: 200,
      placeholder: "Your name",
      onchange: () => remembered(this.name.value),
    });
    this.editor = new Editor(this.desk, this);
    this.checklist = new Checklist(this.editor, () => this.finished());
    this.gallery = new Gallery(this.desk, h("label.row.muted", {}, "Checking as", this.name), (queue, index) => {
      this.editor.queue = queue;
      this.editor.go(index);
    });
    this.checklist.element.hidden = true;
    this.trouble = h(".notice.error.row.trouble", { role: "alert", hidden: true });
    this.waiting = h("p.notice", { role: "status", hidden: true });
    this.gallery.element.prepend(this.waiting);
    fill(root, this.trouble, this.gallery.element, this.checklist.element);
    this.desk.addEventListener("status", () => this.checklist.showSaving());
    root.onkeydown = (event) => void this.#key(event);
    // After a click the keys go on working, and Enter does not press that button again.
    root.onclick = (event) => void (event.detail && event.target.closest("button, summary") && this.#focus());
    // The host page may drop the focus in the middle of a note, whose letters must not then act as keys.
    root.addEventListener("focusin", ({ target }) => (this.#typing = target.matches("input, textarea") ? target : null));
    document.addEventListener("pointerdown", () => (this.#typing = null));
    document.addEventListener("keydown", (event) => {
      if (!this.trouble.isConnected || !event.target.matches("body, section")) return;
      if (this.#typing) this.#typing.focus();
      else this.#key(event);
    });
  }

  get reviewer() {
    return this.name.value.trim() || "Reviewer";
  }

  resume(address) {
    this.desk.address = address;
    if (this.editor.sheet) this.editor.refresh();
    else this.#loadGallery();
  }

  changed() {
    const { element } = this.checklist;
    const [opening, focused] = [element.hidden, this.root.getRootNode().activeElement];
    [element.hidden, this.gallery.element.hidden] = [false, true];
    this.checklist.show();
    if (opening) {
      this.gallery.grid.replaceChildren();
      this.root.scrollIntoView();
      this.#focus();
    } else if (focused && !focused.isConnected) {
      const again = [...element.querySelectorAll("button:enabled")].find((b) => b.dataset.name === focused.dataset.name);
      this.#focus(again);
    }
  }

  problem(text, id) {
    const { editor, trouble } = this;
    const close = () => (trouble.hidden = true);
    const elsewhere = editor.queue.includes(id) && id !== editor.sheet?.id;
    const back = elsewhere && h("button", { onclick: () => (close(), editor.go(editor.queue.indexOf(id))) }, "Go back to it");
    fill(trouble, h("span", {}, text), back, h("button", { onclick: close }, "Close")).hidden = false;
  }

  finished() {
    this.editor.close();
    [this.checklist.element.hidden, this.gallery.element.hidden] = [true, false];
    this.#loadGallery();
  }

  #focus(element = this.editor.stage.surface) {
    if (this.editor.sheet) element.focus({ preventScroll: true });
  }

  #key(event) {
    event.stopPropagation(); // The host page has keys of its own.
    if (!this.editor.sheet || event.defaultPrevented) return;
    if (event.target.matches("input, textarea, select")) return event.key === "Escape" && this.#focus();
    if (event.target.matches("button, summary") && ["Enter", " "].includes(event.key)) return;
    if (event.key === "Enter" && event.repeat) return; // A held key must not vouch for photos unseen.
    if (this.editor.pencil.key(event) || this.checklist.key(event)) event.preventDefault();
  }

  async #loadGallery() {
    try {
      const { cards, ...progress } = await this.desk.get("/photos");
      if (!this.editor.sheet) this.gallery.show(cards);
      this.#showProgress(progress);
    } catch (error) {
      this.problem(explain(error));
    }
  }

  /** The cards are sorted again only at the end, so that they do not move under the reviewer's hand. */
  #showProgress({ waiting, fault }) {
    this.waiting.hidden = !waiting;
    this.waiting.textContent = fault || `The model has ${waiting} to go. You can check those that it has seen.`;
    clearTimeout(this.#poll);
    if (!waiting || fault) return;
    this.#poll = setTimeout(async () => {
      if (!this.root.isConnected || this.editor.sheet) return;
      const progress = await this.desk.peek("/progress").catch(() => ({ waiting }));
      if (progress.waiting) this.#showProgress(progress);
      else this.#loadGallery();
    }, POLL_MS);
  }
}

/** The reviewer's name, kept in this browser where that is allowed. */
function remembered(name) {
  try {
    if (name !== undefined) localStorage.setItem(NAME_KEY, name);
    return localStorage.getItem(NAME_KEY);
  } catch {
    return null;
  }
}
