// The answer, and the controls beside the photo.

import { fill, h } from "./dom.js";
import { buttons, filePicker, menu, slider, swatch, whenChanged } from "./widgets.js";

export function answerCard(session) {
  const [headline, by, classes] = [h("p.headline", { role: "status" }), h("p.muted.by"), h(".row.classes")];
  const warning = h("p.notice.unfamiliar", { hidden: true });
  const sensitivity = slider({
    title: "Sensitivity",
    help: "Higher finds more plants and raises more false alarms. 50 is each model's recommended confidence threshold.",
    min: 0,
    max: 100,
    step: 1,
    onInput: (value) => session.set({ sensitivity: value }),
  });
  const toggle = (name) => {
    const { hidden } = session.controls;
    session.set({ hidden: hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name] });
  };
  const chip = ({ name, colour, help }) =>
    h("button.chip", { value: name, role: "switch", title: `${help}. Click to hide or show them.`, onclick: () => toggle(name) }, swatch(colour), name, h("b"));
  const build = whenChanged((plants) => fill(classes, plants.map(chip)));

  function show() {
    const { answer, warning: unfamiliar } = session.reply ?? {};
    const text = answer?.headline ?? (session.busy.has("look") ? "Looking…" : "No answer");
    if (headline.textContent !== text) headline.textContent = text;
    headline.classList.toggle("doubtful", !answer || answer.doubtful);
    fill(by, answer?.by);
    fill(warning, unfamiliar).hidden = !unfamiliar;
    const plants = answer?.classes ?? [];
    build(plants.map(({ name, colour, help }) => ({ name, colour, help })));
    plants.forEach(({ name, count }, index) => {
      classes.children[index].ariaChecked = !session.controls.hidden.includes(name);
      fill(classes.children[index].lastChild, count);
    });
    sensitivity.show(session.controls.sensitivity);
  }
  return { element: h("section.card.answer", {}, h("", {}, headline, by), warning, classes, sensitivity.element), show };
}

export function stressCard(session) {
  const brightness = slider({
    title: "Brightness",
    help: "Multiplies every pixel by α, as in the GE-YOLO paper: 0.1 is dusk, 2 is glare.",
    min: 0.1,
    max: 2,
    step: 0.01,
    unit: "×",
    onInput: (value) => session.setEdit({ brightness: value }),
  });
  const occlusion = slider({
    title: "Occlusion",
    help: "How much of each plant is hidden.",
    min: 0,
    max: 100,
    step: 1,
    unit: "%",
    onInput: (value) => session.setEdit({ occlusion: value / 100 }),
  });
  const kind = buttons(".choice", "Hide with", (value) => session.setEdit({ kind: value }));
  const pick = h("button", { title: "Hide only the plants that you click" }, "Pick plants");
  pick.onclick = () => session.setEdit({ picked: session.edit.picked ? null : [] });
  const hint = h("p.muted", {}, "Click a plant to hide it, and again to uncover it.");
  const reset = h("button.link", { onclick: () => session.setEdit() }, "Reset");
  const plot = h("button", { title: "Each model's result at every brightness and occlusion", onclick: () => session.plot() }, "Plot curves");
  const element = h(
    "section.card.stress",
    {},
    h("", {}, h("header", {}, h("h2", {}, "Stress test"), reset), h("p.muted", {}, "Moves the boxes, never the count.")),
    brightness.element,
    occlusion.element,
    h(".row", {}, kind.element, pick),
    hint,
    plot,
  );

  function show() {
    const { edit } = session;
    brightness.show(edit.brightness);
    occlusion.show(Number((edit.occlusion * 100).toFixed(6)));
    kind.show([{ value: "blocks", title: "Blocks" }, { value: "leaves", title: "Leaves" }], edit.kind);
    pick.ariaPressed = Boolean(edit.picked);
    hint.hidden = !edit.picked;
    reset.hidden = edit.brightness === 1 && edit.occlusion === 0 && !edit.picked;
    plot.disabled = session.busy.has("curves");
  }
  return { element, show };
}

export function heatCard(session) {
  const on = h("input", { type: "checkbox", role: "switch", "aria-label": "Heatmap", onchange: () => session.setHeat({ on: on.checked }) });
  const hint = h("p.muted", {}, "What the model looked at. Click a plant for its own map.");
  const target = menu("For", (value) => {
    if (value !== "plant") session.setHeat({ plant: null, attention: null, label: value === "all" ? null : value.slice(1) });
  });
  const opacity = slider({ title: "Opacity", help: "", min: 0, max: 100, step: 1, unit: "%", onInput: (value) => session.setHeat({ opacity: value / 100 }) });
  const [ramp, ends, note] = [h(".ramp"), h(".ends.muted"), h("p.muted.note")];
  const method = menu("Method", (value) => session.setHeat({ method: value, attention: null }));
  const layer = menu("Layer", (value) => session.setHeat({ layer: value, attention: null }));
  const strip = menu("Also show", (value) => session.setHeat({ strip: value, attention: null }));
  const expert = h("details", {}, h("summary", {}, "Method and layer"), h(".fields", {}, method.element, layer.element, strip.element, note));
  const body = h(".fields", {}, target.element, opacity.element, h(".legend", {}, ramp, ends), expert);

  function show() {
    const { heat, maps, reply } = session;
    const offer = session.catalogue.heat;
    on.checked = heat.on;
    body.hidden = !heat.on;
    if (!heat.on) return;
    const classes = (reply?.answer.classes ?? []).map(({ name }) => [`=${name}`, `every ${name}`]);
    const clicked = heat.plant ? [["plant", "the clicked plant"]] : [];
    target.show([["all", "all plants"], ...classes, ...clicked], heat.plant ? "plant" : heat.label ? `=${heat.label}` : "all");
    opacity.show(Math.round(heat.opacity * 100));
    ramp.style.background = `linear-gradient(to right, ${offer.stops})`;
    fill(ends, offer.ends.map((text) => h("span", {}, text)));
    method.show(Object.entries(offer.methods).map(([name, { title }]) => [name, title]), heat.method);
    const layers = Object.keys(offer.layers).filter((name) => name === heat.layer || (maps?.layers.includes(name) ?? true));
    layer.show(layers.map((name) => [name, name]), heat.layer);
    strip.show([["none", "nothing"], ["depth", "every layer"], ["attention", "own attention"]], heat.strip);
    const own = `${heat.attention}: the model's own gate, the same whichever plant you choose.`;
    fill(note, heat.attention ? own : `${offer.methods[heat.method].note} ${offer.layers[heat.layer]}`);
  }
  return { element: h("section.card.heat", {}, h("label", {}, h("header", {}, h("h2", {}, "Heatmap"), on), hint), body), show };
}

export function moreCard(session) {
  const view = menu("Framing", (value) => session.set({ view: value }));
  const seed = h("input", { type: "number", min: 0, max: 999999, step: 1 });
  seed.oninput = () => seed.value !== "" && seed.validity.valid && session.setEdit({ seed: seed.valueAsNumber });
  seed.value = session.edit.seed;
  const labels = filePicker("button", "Check against a label file", { name: "labels", accept: ".txt,.xml" }, (file) => session.addLabels(file));
  labels.button.title = "This photo's YOLO .txt or Pascal VOC .xml file";
  const model = filePicker("button", "", { name: "model", accept: ".safetensors" }, (file) => session.addModel(file));
  const seedField = h("label.field", { title: "Another seed moves the occluders" }, h("span.name", {}, "Occlusion seed"), seed);
  const fields = h(".fields", {}, view.element, seedField, labels.element, model.element);

  function show() {
    const views = [["auto", "automatic"], ["close-up", "close-up: one pass"], ["wide", "wide: in tiles"]];
    view.show(views, session.controls.view);
    model.element.hidden = !session.catalogue.takesModels;
    model.button.disabled = session.busy.has("model");
    model.button.textContent = model.button.disabled ? "Getting your model ready…" : "Add your own model";
  }
  return { element: h("details.card.more", {}, h("summary", {}, "More: labels, your model, framing"), fields), show };
}
