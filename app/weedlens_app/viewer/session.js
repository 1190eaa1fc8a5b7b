// The lab's controls and latest replies, and the requests that keep them in step. It holds no elements.

import { lastWins, post, Refusal } from "./server.js";

const HEAT_PAUSE_MS = 120; // A heatmap waits until the hand rests, since it would slow the boxes.
const RETRY_MS = 2000;
const CALM = { brightness: 1, occlusion: 0 };

export class Session {
  controls = { crop: "", models: [], view: "auto", sensitivity: 50, hidden: [], show: "plants" };
  edit = { ...CALM, kind: "blocks", seed: 0, picked: null };
  heat = { on: false, plant: null, label: null, attention: null, strip: "none" };
  catalogue = null;
  gallery = null;
  status = { preparing: [], device: "" };
  photo = null;
  reply = null;
  occluders = { name: "", each: [] };
  maps = null;
  curves = null;
  error = "";
  busy = new Set();
  #files = { source: null, labels: null, models: [] }; // to send again if the server has forgotten them
  #wanted = null;
  #restoring = null;
  #heatTimer = 0;

  constructor(onChange) {
    this.changed = onChange;
  }

  async start() {
    await this.#task("starting", async () => {
      this.catalogue = await post("catalogue");
      const { method, layer, opacity } = this.catalogue.heat;
      Object.assign(this.heat, { method, layer, opacity });
      this.#chooseCrop(this.catalogue.crops[0]);
      this.#followStatus();
      this.changed();
      this.gallery = await post("examples");
    });
  }

  /** A File, or an example's name. */
  open(source) {
    this.#wanted = source;
    this.error = "";
    this.#open();
  }

  set(controls) {
    if (controls.crop) this.#chooseCrop(controls.crop);
    Object.assign(this.controls, controls);
    if (this.controls.show === "disagreement" && this.controls.models.length < 2) this.controls.show = "plants";
    if (!("show" in controls || "hidden" in controls)) this.curves = null;
    if (controls.show === "disagreement") this.heat.on = false;
    this.#ask();
  }

  setEdit(edit = { ...CALM, picked: null }) {
    if (Object.keys(edit).some((name) => !(name in CALM) && edit[name] !== this.edit[name])) this.curves = null;
    Object.assign(this.edit, edit);
    this.#ask();
  }

  setHeat(heat) {
    Object.assign(this.heat, heat);
    if ("opacity" in heat) return this.changed();
    if (this.heat.on && this.controls.show === "disagreement") return this.set({ show: "plants" });
    this.error = "";
    this.#askHeat(0);
    this.changed();
  }

  addLabels(file) {
    return this.#task("labels", async () => {
      const { crop, models } = this.controls;
      await this.#withPhoto(() => this.#sendLabels(file, { crop, models }));
      this.#files.labels = [file, { crop, models }];
      this.set({ show: "labels" });
    });
  }

  addModel(file) {
    return this.#task("model", async () => {
      const { added, catalogue } = await this.#withPhoto(() => this.#upload("model", file));
      this.#files.models.push(file);
      this.catalogue = catalogue;
      const { crops } = catalogue.models.find(({ title }) => title === added);
      if (!crops.includes(this.controls.crop)) this.#chooseCrop(crops[0]);
      const others = this.controls.models.filter((title) => title !== added);
      this.set({ models: [...others.slice(0, catalogue.mostModels - 1), added] });
    });
  }

  downloadSamples() {
    return this.#task("samples", async () => (this.gallery = await post("samples")));
  }

  /** Models may have been trained while the user was on another page. */
  refreshCatalogue() {
    if (this.catalogue && !this.#files.models.length) {
      this.#task("starting", async () => (this.catalogue = await post("catalogue")));
    }
  }

  plot() {
    return this.#task("curves", async () => {
      const asked = (this.curves = { figures: [], note: "Running each model at every level…" });
      this.changed();
      try {
        const curves = await this.#put("curves");
        if (this.curves === asked) this.curves = curves;
      } finally {
        if (this.curves === asked) this.curves = null;
      }
    });
  }

  sharpen() {
    const { photo } = this;
    if (!photo?.sharper) return;
    photo.sharper = false;
    this.#task("detail", async () => {
      const { picture } = await this.#put("detail");
      await Object.assign(new Image(), { src: picture }).decode();
      photo.preview = picture;
    });
  }

  #chooseCrop(crop) {
    const able = this.catalogue.models.filter(({ crops }) => crops.includes(crop)).map(({ title }) => title);
    const kept = this.controls.models.filter((title) => able.includes(title));
    if (crop !== this.controls.crop) {
      Object.assign(this.controls, { hidden: [], show: this.controls.show === "labels" ? "plants" : this.controls.show });
      Object.assign(this.heat, { plant: null, label: null });
      this.reply = null;
    }
    Object.assign(this.controls, { crop, models: kept.length ? kept : able.slice(0, 1) });
  }

  #ask() {
    this.error = "";
    if (this.photo) this.#look();
    this.#askHeat(HEAT_PAUSE_MS);
    this.changed();
  }

  #askHeat(pause) {
    clearTimeout(this.#heatTimer);
    this.maps = this.heat.on && this.maps ? { ...this.maps, stale: true } : null;
    const due = this.heat.on && this.photo;
    this.busy[due ? "add" : "delete"]("resting");
    if (!due) return;
    this.#heatTimer = setTimeout(() => {
      if (this.busy.has("look")) return this.#askHeat(HEAT_PAUSE_MS);
      this.busy.delete("resting");
      this.#heat();
    }, pause);
  }

  #open = this.#channel("photo", async () => {
    const source = this.#wanted;
    const photo = await this.#send(source);
    Object.assign(this.#files, { source, labels: null });
    Object.assign(this, { photo, reply: null, maps: null, curves: null, occluders: { name: "", each: [] } });
    Object.assign(this.edit, CALM, { picked: null });
    this.heat.plant = null;
    if (this.controls.show === "labels") this.controls.show = "plants";
    this.set(this.catalogue.crops.includes(photo.crop) ? { crop: photo.crop } : {});
  });

  #look = this.#channel("look", async () => {
    const { crop } = this.controls;
    const reply = await this.#put("look").catch((error) => {
      this.reply = null; // Boxes of other settings must not pass for an answer.
      if (error.status === 503) setTimeout(() => this.#ask(), RETRY_MS);
      throw error;
    });
    if (reply.photo !== this.photo.id || crop !== this.controls.crop) return;
    Object.assign(this, { reply, occluders: reply.occluders ?? this.occluders });
    this.changed();
  });

  #heat = this.#channel("heat", async (overtaken) => {
    if (!this.heat.on) return;
    const maps = await this.#put("heat", this.heat);
    if (this.heat.on && !overtaken() && !this.busy.has("resting")) this.maps = maps;
  });

  #channel(name, work) {
    const onBusy = (busy) => {
      this.busy[busy ? "add" : "delete"](name);
      this.changed();
    };
    return lastWins((overtaken) => work(overtaken).catch((error) => this.#report(error)), onBusy);
  }

  async #task(name, work) {
    this.busy.add(name);
    this.error = "";
    this.changed();
    await work().catch((error) => this.#report(error));
    this.busy.delete(name);
    this.changed();
  }

  #report(error) {
    if (error instanceof Refusal) this.error = error.message;
    else reportError(error);
  }

  #question() {
    return { photo: this.photo.id, ...this.controls, edit: this.edit, occluders: this.occluders.name };
  }

  #put(action, more = {}) {
    return this.#withPhoto(() => post(action, { ...this.#question(), ...more }));
  }

  async #withPhoto(request) {
    const id = this.photo?.id;
    try {
      return await request();
    } catch (error) {
      if (error.status !== 410) throw error;
      while (this.busy.has("photo")) await new Promise((resolve) => setTimeout(resolve, 50));
      if (id === this.photo.id) this.#restoring ??= this.#restore().finally(() => (this.#restoring = null));
      await this.#restoring;
      return request();
    }
  }

  async #restore() {
    const { photo } = this;
    const { source, labels, models } = this.#files;
    photo.id = (await this.#send(source)).id;
    const known = (await post("catalogue")).models.length === this.catalogue.models.length;
    for (const file of known ? [] : models) await this.#upload("model", file);
    if (labels) await this.#sendLabels(...labels);
  }

  #send(source) {
    return source instanceof File ? this.#upload("photo", source) : post("example", {}, { name: source });
  }

  #sendLabels(file, chosen) {
    return this.#upload("labels", file, { question: JSON.stringify({ photo: this.photo.id, ...chosen }) });
  }

  async #upload(action, file, query = {}) {
    const { uploadMb } = this.catalogue;
    if (file.size > uploadMb * 1e6) throw new Refusal(`${file.name} is larger than the ${uploadMb} MB that this server takes.`);
    return post(action, file, { name: file.name, ...query });
  }

  async #followStatus() {
    this.status = await post("status").catch(() => ({ preparing: [], device: "" }));
    this.changed();
    if (this.status.preparing.length) setTimeout(() => this.#followStatus(), 1000);
  }
}
