// Choosing what to look at: the photo, the crop and the models.

import { fill, h } from "./dom.js";
import { buttons, filePicker, whenChanged } from "./widgets.js";

const PHOTO = { name: "photo", accept: "image/*,.heic,.heif,.tif,.tiff" };

export function toolbar(session) {
  const picker = filePicker("button.primary", "Open a photo", PHOTO, (file) => session.open(file));
  const examples = gallery(session, ".gallery.small");
  const crops = buttons(".choice.crops", "Crop", (crop) => session.set({ crop }));
  const models = buttons(".choice.models", "Models", (title) => {
    const chosen = session.controls.models;
    if (!chosen.includes(title)) session.set({ models: [...chosen.slice(0, session.catalogue.mostModels - 1), title] });
    else if (chosen.length > 1) session.set({ models: chosen.filter((other) => other !== title) });
  });
  const group = (title, control) => h(".row.group", {}, h("span.muted", {}, title), control.element);
  const source = h(".source", {}, picker.element, examples.element);
  const element = h(".toolbar", { hidden: true }, source, group("Crop", crops), group("Models", models));

  function show() {
    const { catalogue, controls } = session;
    element.hidden = false;
    source.hidden = !session.photo;
    examples.show();
    crops.show(catalogue.crops.map((value) => ({ value })), controls.crop);
    const able = catalogue.models.filter((model) => model.crops.includes(controls.crop));
    const help = `Choose up to ${catalogue.mostModels} to compare them`;
    models.show(able.map(({ title }) => ({ value: title, help })), ...controls.models);
  }
  return { element, show };
}

export function welcome(session) {
  const picker = filePicker("button.primary", "Choose a photo", { ...PHOTO, name: "first-photo" }, (file) => session.open(file));
  const [heading, limits, invitation, device] = [h("h2"), h("p.muted"), h("h3"), h("p.muted")];
  const examples = gallery(session, ".gallery");
  const icon = h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "", width: 52 });
  const element = h(
    ".welcome",
    { hidden: true },
    h(".drop", {}, icon, heading, h("p", {}, "Pick your crop, then drop in a photo that looks straight down at the field."), picker.element, limits),
    invitation,
    examples.element,
    device,
  );
  function show() {
    element.hidden = Boolean(session.photo);
    if (session.photo) return;
    fill(heading, session.busy.has("photo") ? "Opening your photo…" : "How many weeds are in your photo?");
    fill(invitation, session.gallery ? "Or try an example" : "Getting the examples…");
    fill(limits, session.catalogue.limits);
    fill(device, session.status.device && `Running on: ${session.status.device}`);
    examples.show();
  }
  return { element, show };
}

function gallery(session, selector) {
  const element = h(selector);
  const download = h("button.download", { title: "Fetches a few public field photos from GitHub", onclick: () => session.downloadSamples() });
  const card = ({ name, caption, thumbnail }) =>
    h(
      "button.example",
      { title: name, "aria-label": name, onclick: () => session.open(name) },
      h("img", { src: thumbnail, alt: "" }),
      h("span", {}, caption),
    );
  const build = whenChanged(() => fill(element, session.gallery?.examples.map(card), download));
  function show() {
    build(session.gallery?.examples.map(({ name }) => name) ?? []);
    download.hidden = !session.gallery?.downloadable;
    download.disabled = session.busy.has("samples");
    download.textContent = download.disabled ? "Downloading…" : "Download real photos";
  }
  return { element, show };
}
