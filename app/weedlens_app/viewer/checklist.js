// The controls round the photo under review, and their keys.

import { fill, h } from "./dom.js";
import { flags } from "./gallery.js";

const MODES = { select: ["Select", "V"], draw: ["Add plant", "D"], frame: ["Frame", "F"] };
const VIEWS = { yours: ["Corrected"], model: ["Model's", "M"], cover: ["Green", "G"], bare: ["Bare", "H"] };
const KEYS = [
  ["Enter", "Check the photo, and go on"],
  ["N, P", "Next or previous photo; also → and ←"],
  ["J, K", "Next or previous plant"],
  ["A, X", "Accept or reject the plant"],
  ["1–9", "Relabel the plant, or draw that class"],
  ["Arrows", "Move the box; with Shift, resize it"],
  ["D, F", "Add plants, or mark the frame: arrows aim and Space places"],
  ["M, G, H", "The model's boxes, green cover, or the bare photo"],
  ["U, T", "Undo, or write a note"],
  ["+, −, 0", "Zoom"],
  ["Esc", "Let go"],
];

/** A button with its key beside it. `data-name` lets it keep the focus when it is drawn again. */
const button = (selector, text, key, onclick, more = {}) =>
  h(`button${selector}`, { onclick, "data-name": text, ...more }, text, key && h("kbd", { "aria-hidden": true }, key));

export class Checklist {
  #note = { id: null, seen: 0, typed: false };
  #scaleShown = null;

  constructor(editor, onGallery) {
    this.editor = editor;
    const save = (edit) => () => editor.save(edit);
    this.parts = Object.fromEntries(
      ["heading", "tools", "views", "plant", "classes", "ground", "finish", "history"].map((name) => [name, h(`.${name}`)]),
    );
    this.saved = h("span.muted.saved", { role: "status" });
    this.note = h("textarea", {
      rows: 2,
      maxLength: 2000,
      placeholder: "Note",
      "aria-label": "Note on this photo",
      oninput: () => {
        this.#note.typed = true;
        editor.save({ action: "note", text: this.note.value }, { soon: true, seen: this.#note.seen });
      },
      onblur: () => editor.flush(),
    });
    this.actions = {
      undo: save({ action: "undo" }),
      next: () => editor.go(editor.index + 1),
      previous: () => editor.go(editor.index - 1),
      gallery: onGallery,
    };
    const fold = (title, ...content) => h("details", {}, h("summary", {}, title), content);
    const keys = h("dl.keys", {}, KEYS.map(([key, text]) => [h("dt", {}, key), h("dd", {}, text)]));
    const { heading, tools, views, plant, classes, ground, finish, history } = this.parts;
    this.classFold = fold("Add a class", this.#classForm());
    const side = h(
      ".side",
      {},
      plant,
      h("section.counts", {}, classes, this.classFold),
      h("section", {}, ground, fold("This photo's own scale", this.#scaleForm())),
      this.note,
      finish,
      h("section", {}, fold("Who changed what", history), fold("Keys", keys)),
    );
    this.element = h(".editor", {}, heading, h(".work", {}, tools, views, editor.stage.element), side);
  }

  /** Returns whether the key was used. */
  key({ key, ctrlKey, metaKey, altKey }) {
    const { editor, actions } = this;
    if (ctrlKey || metaKey || altKey) return key === "z" && !altKey && (actions.undo(), true);
    const mode = (name) => () => editor.set({ mode: editor.mode === name ? "select" : name });
    const view = (name) => () => editor.set({ view: editor.view === name ? "yours" : name });
    const reject = () => editor.reject();
    const chosen = /^[1-9]$/.test(key) && editor.sheet.classes[key - 1];
    const action = {
      enter: () => editor.checkAndGoOn(),
      ...{ n: actions.next, arrowright: actions.next, p: actions.previous, arrowleft: actions.previous },
      ...{ j: () => editor.step(1), k: () => editor.step(-1) },
      ...{ a: () => editor.accept(), x: reject, delete: reject, backspace: reject, u: actions.undo },
      ...{ v: mode("select"), d: mode("draw"), f: mode("frame"), m: view("model"), g: view("cover"), h: view("bare") },
      t: () => this.note.focus(),
      escape: () => (editor.set({ mode: "select", view: "yours" }), editor.select(null)),
    }[key.toLowerCase()];
    if (chosen) editor.choose(chosen.name);
    else action?.();
    return Boolean(chosen || action);
  }

  showSaving() {
    const { desk, unsaved } = this.editor;
    this.saved.textContent = desk.offline ? "Not saved yet: waiting for the server" : unsaved ? "Saving…" : "Saved";
    this.saved.classList.toggle("alarm", desk.offline);
  }

  show() {
    const { editor, parts, actions } = this;
    const { sheet } = editor;
    const choice = (name, options) =>
      h(
        ".choice",
        { role: "group" },
        Object.entries(options).map(([value, [text, key]]) =>
          button("", text, key, () => editor.set({ [name]: value }), { "aria-pressed": editor[name] === value }),
        ),
      );
    fill(
      parts.heading,
      button("", "← Gallery", null, actions.gallery),
      h(
        ".row.about",
        {},
        h("h2.name", { title: sheet.name }, sheet.name),
        flags(sheet),
        sheet.duplicateOf !== null && h("span.muted.name", {}, `of ${sheet.duplicateOf}`),
      ),
      this.saved,
      h(
        ".row",
        {},
        button("", "‹", null, actions.previous, { disabled: !editor.index, "aria-label": "Previous photo" }),
        h("span.place", {}, `${editor.index + 1} of ${editor.queue.length}`),
        button("", "›", null, actions.next, { "aria-label": "Next photo" }),
      ),
    );
    const undo = button("", "Undo", "U", actions.undo, { disabled: !sheet.undo, title: sheet.undo ?? "" });
    fill(parts.tools, choice("mode", MODES), undo);
    fill(parts.views, choice("view", VIEWS));
    fill(parts.plant, this.#plant());
    fill(parts.classes, this.#classes());
    fill(parts.ground, h("p", {}, sheet.ground));
    fill(parts.finish, this.#finish());
    const time = (at) => new Date(at).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const changes = sheet.history.map((c) => h("p", {}, `${c.reviewer} ${c.summary} `, h("span.muted", {}, time(c.at))));
    fill(parts.history, changes.length ? changes.reverse() : h("p.muted", {}, "Nobody has changed this photo."));
    if (!sheet.classes.length) this.classFold.open = true;
    if (this.#note.id !== sheet.id || !(this.#note.typed && editor.unsaved)) {
      if (this.note.value !== sheet.note) this.note.value = sheet.note;
      this.#note = { id: sheet.id, seen: sheet.revision, typed: false };
    }
    this.#showScale();
    this.showSaving();
  }

  #plant() {
    const { editor } = this;
    const { sheet, selected, mode, view } = editor;
    const hint = (text) => h("p.muted", {}, text);
    if (view === "model") return hint("The model's own result, without corrections.");
    if (view === "cover") return hint("What still shows counts as green cover.");
    if (mode === "frame") {
      const { marked } = editor.pencil;
      const share = () => editor.ask(`/photos/${sheet.id}/frame-for-all`);
      if (marked || !sheet.frame) return hint(`Tap the frame's four inner corners: ${marked} of 4. Only plants whose centre is inside count.`);
      const own = [button("", "Remove", null, () => editor.setFrame(null)), button("", "Use on all photos", null, share)];
      return [hint("Drag a corner to adjust it, or tap four new ones."), sheet.ownFrame && h(".row", {}, own)];
    }
    if (mode === "draw") return hint(`Drag round each missed ${editor.label}, or tap it. Pick another class below.`);
    if (!selected && sheet.waiting) return hint("The model has not seen this photo yet. Its boxes will appear here, and then you can check it.");
    if (!selected && sheet.doubts.includes("unfamiliar") && sheet.checkedBy === null) {
      return h("p.notice", {}, "This photo is unlike those that the model learnt. Look for missed plants with care.");
    }
    if (!selected) return hint("Tap a box to accept, reject, relabel or move it. A tick means that someone has confirmed it.");
    const { label, status, by, origin, inside } = selected;
    const story = [
      by && status !== "suggested" && `${status[0].toUpperCase()}${status.slice(1)} by ${by}.`,
      origin && `${origin.model} said ${origin.label}, ${Math.round(100 * origin.confidence)}%.`,
      !inside && "Outside the frame.",
    ];
    return [
      h("p", {}, h("strong", {}, label, " "), h("span.muted", {}, story.filter(Boolean).join(" "))),
      h(
        ".row.halves",
        {},
        button("", "Accept", "A", () => editor.accept(), { disabled: !["suggested", "rejected"].includes(status) }),
        button("", origin ? "Reject" : "Remove", "X", () => editor.reject(), { disabled: status === "rejected" }),
      ),
    ];
  }

  #classes() {
    const { editor } = this;
    const current = editor.mode === "draw" ? editor.label : editor.mode === "select" && editor.selected?.label;
    return editor.sheet.classes.map(({ name, role, unit, colour, count, modelCount }, index) =>
      h(
        "button.class",
        { onclick: () => editor.choose(name), "aria-current": name === current, "data-name": `class ${name}` },
        h("span.swatch", { style: { "--colour": colour } }),
        h("span.name", {}, name, h("span.muted", {}, unit === "plants" ? role : `${role}, ${unit}`)),
        modelCount !== null && modelCount !== count && h("span.muted", {}, `model ${modelCount}`),
        h("strong", {}, String(count)),
        index < 9 && h("kbd", { "aria-hidden": true }, String(index + 1)),
      ),
    );
  }

  #finish() {
    const { editor } = this;
    const { checkedBy, leftOut } = editor.sheet;
    const title = "Accepts the remaining suggestions, and says that no plant is missing";
    const leave = () => editor.save({ action: "leave out", left_out: !leftOut });
    return [
      button(".primary", editor.checkable ? "Checked, go on" : "Go on", "Enter", () => editor.checkAndGoOn(), { title }),
      h(
        ".row",
        {},
        button(".link", leftOut ? "Count this photo again" : "Leave this photo out", null, leave),
        h(".gap"),
        checkedBy !== null && button(".link", "Mark as unchecked", null, () => editor.save({ action: "uncheck" })),
      ),
    ];
  }

  #classForm() {
    const { editor } = this;
    const name = h("input", { required: true, maxLength: 60, placeholder: "Name", "aria-label": "Name of the class" });
    const role = h("select", { "aria-label": "Role" }, h("option", {}, "weed"), h("option", {}, "crop"));
    const onsubmit = async (event) => {
      event.preventDefault();
      const added = await editor.ask("/classes", { name: name.value, role: role.value });
      if (!added || !editor.sheet) return;
      [name.value, this.classFold.open] = ["", false];
      editor.choose(added.name);
      editor.stage.surface.focus({ preventScroll: true });
    };
    return h("form.row", { onsubmit }, name, role, h("button", {}, "Add"));
  }

  #scaleForm() {
    const kind = h("select", { "aria-label": "Kind of scale", onchange: () => this.#showScaleFields() });
    const value = h("input", { type: "number", min: 0.0001, step: "any", required: true, "aria-label": "Size" });
    const angle = h("input", { type: "number", min: 1, max: 170, step: "any", placeholder: "View, °" });
    angle.title = "The lens's diagonal field of view. Leave it empty to use the photo's focal length.";
    this.scale = { kind, value, angle };
    const onsubmit = (event) => {
      event.preventDefault();
      const scale = { kind: kind.value, value: value.valueAsNumber, view_deg: angle.valueAsNumber || null };
      this.editor.save({ action: "scale", scale: kind.value ? scale : null });
    };
    return h("form.row", { onsubmit }, kind, value, angle, h("button", {}, "Set"));
  }

  #showScale() {
    const { id, scale, scaleKinds } = this.editor.sheet;
    if (this.#scaleShown === (this.#scaleShown = JSON.stringify([id, scale]))) return;
    const { kind, value, angle } = this.scale;
    const options = Object.entries({ "": "As for the visit", ...scaleKinds });
    fill(kind, options.map(([name, text]) => h("option", { value: name }, text)));
    [kind.value, value.value, angle.value] = [scale?.kind ?? "", scale?.value ?? "", scale?.view_deg ?? ""];
    this.#showScaleFields();
  }

  #showScaleFields() {
    const { kind, value, angle } = this.scale;
    value.hidden = value.disabled = !kind.value;
    angle.hidden = kind.value !== "height";
  }
}
