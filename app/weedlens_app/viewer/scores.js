// The scores and stress curves that the models carry.

import { chart } from "./chart.js";
import { fill, h } from "./dom.js";
import { post } from "./server.js";
import { buttons, table } from "./widgets.js";

const ABOUT =
  "mAP50 runs from 0 to 1: it is high when a model finds most plants and raises few false alarms. " +
  "Brackets and bands are 95% intervals. These photos come from the site that the model learnt on, " +
  "so expect less in your own field.";
const OCCLUSION = "A score can rise under occlusion, because a block on each plant also shows where that plant is.";

export async function mount(root) {
  const sheet = h(".sheet");
  const choice = buttons(".choice", "Crop", (crop) => show(crop));
  fill(root, h("h2", {}, "How well do the models do?"), h("p.muted", {}, ABOUT), choice.element, sheet);
  const { crops } = await post("scores").catch((error) => {
    fill(sheet, h("p.notice.error", {}, error.message));
    return { crops: [] };
  });

  function show(chosen) {
    choice.show(crops.map(({ crop }) => ({ value: crop })), chosen);
    const { cards, charts } = crops.find(({ crop }) => crop === chosen);
    fill(
      sheet,
      h(".cards", {}, cards.map(card)),
      h(".charts", {}, charts.map(({ title, figure }) => h("section.card", {}, h("h3", {}, title), chart(figure)))),
      charts.length > 0 && h("p.muted", {}, OCCLUSION),
    );
  }
  if (crops.length) show(crops[0].crop);
}

function card({ title, map50, note, rows, counts }) {
  return h(
    "section.card",
    {},
    h("h3", {}, title),
    map50 && h("p.figure", {}, map50),
    h("p.muted", {}, note),
    counts && h("p", {}, counts),
    rows && h("details", {}, h("summary", {}, "By class"), table(rows)),
  );
}
