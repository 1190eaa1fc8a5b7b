// One photo under review. An edit shows at once; the server's answer, with its counts, then takes its place.

import { explain, Refusal } from "./desk.js";
import { Pencil } from "./pencil.js";
import { Stage } from "./stage.js";

const PAUSE_MS = 600; // after typing or nudging, before saving
const POLL_MS = 2000;
const SHARPER_FROM_PX = 2200;

const token = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export class Editor {
  sheet = null; // the server's view of the photo
  queue = [];
  index = 0;
  mode = "select"; // or "draw", "frame"
  view = "yours"; // or "model", "cover", "bare"
  label = null; // the class of the next drawn box
  #key = null;
  #session = token();
  #paused = null; // an edit that waits for a pause
  #turn = 0;
  #edits = 0;
  #timers = {};

  /** `page` gives `reviewer`, and hears of `changed()`, `problem(text, photoId)` and `finished()`. */
  constructor(desk, page) {
    Object.assign(this, { desk, page, stage: new Stage() });
    this.pencil = this.stage.tool = new Pencil(this.stage, this);
    this.stage.onTap = (point, box) => (this.mode === "select" ? this.select(box?.key) : this.place(point));
    this.stage.camera.addEventListener("move", () => this.#sharpen());
    addEventListener("beforeunload", (event) => this.#paused && (this.flush(), event.preventDefault()));
  }

  get selected() {
    return this.sheet?.plants.find(({ key }) => key === this.#key);
  }

  get colour() {
    return this.colourOf(this.label);
  }

  get unsaved() {
    return this.#paused !== null || this.desk.unsaved > 0;
  }

  colourOf(label) {
    return this.sheet.classes.find(({ name }) => name === label)?.colour ?? "#ffffff";
  }

  async go(index) {
    this.flush();
    if (index < 0) return;
    if (index >= this.queue.length) return this.page.finished();
    const [id, turn] = [this.queue[index], ++this.#turn];
    try {
      const [sheet] = await Promise.all([this.#fetch(id), this.#load(id).decode().catch(() => {})]);
      if (turn !== this.#turn) return;
      this.flush();
      [this.index, this.#key] = [index, null];
      if (this.mode === "frame") this.mode = "select";
      this.pencil.reset();
      this.stage.camera.reset();
      this.stage.setPhoto(this.desk.url(`/photos/${id}/picture`), sheet.size);
      this.#take(sheet);
      if (index + 1 < this.queue.length) this.upcoming = this.#load(this.queue[index + 1]);
    } catch (error) {
      this.page.problem(explain(error));
    }
  }

  close() {
    this.flush();
    this.#turn += 1;
    this.sheet = null;
  }

  async refresh() {
    const [id, edits] = [this.sheet?.id, this.#edits];
    const sheet = id && (await this.#fetch(id).catch(() => null));
    if (sheet && this.sheet?.id === id && edits === this.#edits && !this.#paused) this.#take(sheet);
  }

  set({ mode = this.mode, view = this.view }) {
    if (mode !== this.mode) this.pencil.reset();
    if (mode === "draw" && !this.label) return this.page.problem("Add a class first, to say what you are marking.");
    [this.view, this.mode] = mode !== this.mode ? ["yours", mode] : [view, view === "yours" ? mode : "select"];
    this.#draw();
  }

  select(key) {
    this.flush();
    this.#key = key ?? null;
    this.#draw();
  }

  /** The next or the previous plant from top to bottom, brought into view. */
  step(by) {
    const plants = [...this.sheet.plants].sort((a, b) => a.xyxy[1] - b.xyxy[1]);
    const at = plants.indexOf(this.selected);
    const next = plants.at(((at < 0 ? Math.min(0, by) : at + by) + plants.length) % plants.length);
    if (!next) return;
    const centre = [0, 1].map((axis) => (next.xyxy[axis] + next.xyxy[axis + 2]) / 2 / this.sheet.size[axis]);
    if (this.stage.camera.zoom > 1) this.stage.camera.move(this.stage.camera.zoom, centre);
    [this.mode, this.view] = ["select", "yours"];
    this.select(next.key);
  }

  place(point) {
    this.pencil.place(point);
    this.page.changed();
  }

  /** Relabel the chosen plant; with none chosen, start drawing plants of this class. */
  choose(label) {
    this.label = label;
    if (this.selected && this.mode === "select") this.#change({ label }, "changed");
    else this.set({ mode: "draw" });
  }

  accept() {
    if (["suggested", "rejected"].includes(this.selected?.status)) this.#change({}, "accepted");
  }

  reject() {
    if (this.selected && this.selected.status !== "rejected") this.#change({ kept: false }, "rejected");
  }

  move(xyxy, options) {
    this.#change({ xyxy }, "changed", options);
  }

  draw(xyxy) {
    if (!this.label) return this.set({ mode: "draw" });
    this.#key = `drawn/${token()}`;
    this.sheet.plants.push({ key: this.#key, origin: null, inside: true });
    this.#change({ xyxy, label: this.label }, "added");
  }

  setFrame(corners) {
    this.sheet.frame = corners && corners.map((corner) => corner.map((value, axis) => value / this.sheet.size[axis]));
    this.save({ action: "frame", corners: this.sheet.frame });
  }

  /** Until the model has seen the photo it has no boxes, and a check would vouch for a count of zero. */
  get checkable() {
    return this.sheet.checkedBy === null && !this.sheet.waiting;
  }

  checkAndGoOn() {
    if (this.checkable) {
      const shown = this.sheet.plants.filter(({ status }) => status === "suggested").map(({ key }) => key);
      this.sheet.checkedBy = this.page.reviewer;
      this.save({ action: "check", shown });
    }
    this.go(this.index + 1);
  }

  /** With `soon`, later edits of the same thing replace this one until the reviewer pauses. */
  save(edit, { soon = false, seen = this.sheet.revision } = {}) {
    const same = soon && this.#paused?.edit.action === edit.action && this.#paused.edit.key === edit.key;
    if (!same) this.flush();
    this.#paused = { edit, id: this.sheet.id, seen: same ? this.#paused.seen : seen };
    this.#edits += 1;
    if (soon) this.#later("save", () => this.flush(), PAUSE_MS);
    else this.flush();
    this.#draw();
  }

  async flush() {
    if (!this.#paused) return;
    const [{ edit, id, seen }, edits] = [this.#paused, this.#edits];
    this.#paused = null;
    const message = { edit, seen, reviewer: this.page.reviewer, session: this.#session };
    try {
      const sheet = await this.desk.post(`/photos/${id}`, message, { once: edit.action === "undo" });
      if (edits === this.#edits && this.sheet?.id === id) this.#take(sheet);
    } catch (error) {
      const typed = edit.action === "note" && error instanceof Refusal ? ` You wrote: ${edit.text}` : "";
      this.page.problem(explain(error) + typed, id);
      this.refresh();
    }
  }

  /** Something that concerns the whole visit. */
  async ask(path, body = {}) {
    this.flush();
    try {
      const reply = await this.desk.post(path, body);
      await this.refresh();
      return reply;
    } catch (error) {
      this.page.problem(explain(error));
    }
  }

  #change(news, status, options) {
    const plant = Object.assign(this.selected, news, { status });
    this.save({ action: "plant", key: plant.key, ...news }, options);
  }

  #fetch(id) {
    return this.desk.get(`/photos/${id}`, { reviewer: this.page.reviewer });
  }

  #load(id) {
    return Object.assign(new Image(), { src: this.desk.url(`/photos/${id}/picture`) });
  }

  #sharpen() {
    if (!this.sheet || this.stage.camera.zoom === 1) return;
    if (Math.max(...this.sheet.size) * Math.min(1, this.stage.scale * devicePixelRatio) > SHARPER_FROM_PX) {
      this.stage.setPhoto(this.desk.url(`/photos/${this.sheet.id}/zoomed`), this.sheet.size);
    }
  }

  #take(sheet) {
    this.sheet = sheet;
    const names = sheet.classes.map(({ name }) => name);
    if (!names.includes(this.label)) this.label = sheet.classes.find(({ role }) => role === "weed")?.name ?? names[0];
    if (sheet.waiting) this.#later("poll", () => this.refresh(), POLL_MS);
    this.#draw();
  }

  #later(name, action, delay) {
    clearTimeout(this.#timers[name]);
    this.#timers[name] = setTimeout(action, delay);
  }

  #draw() {
    const { sheet, view, stage } = this;
    const sure = (confidence) => ` ${Math.round(100 * confidence)}%`;
    const yours = ({ key, xyxy, label, status, origin, inside }) => ({
      key,
      xyxy,
      label: label + (status === "suggested" ? sure(origin.confidence) : status === "rejected" ? " (rejected)" : ""),
      colour: status === "rejected" ? "#c4c9c5" : this.colourOf(label),
      dashed: status === "rejected",
      faint: status === "rejected" || !inside,
      selected: key === this.#key,
    });
    const models = ({ xyxy, label, confidence }) => ({ xyxy, label: label + sure(confidence), colour: this.colourOf(label) });
    stage.setBoxes(view === "yours" ? sheet.plants.map(yours) : view === "model" ? sheet.model.map(models) : []);
    stage.setOverlay(view === "cover" ? this.desk.url(`/photos/${sheet.id}/cover`) : null);
    stage.drawing = this.mode !== "select" || Boolean(this.selected);
    this.page.changed();
  }
}
