// Under the photo: heatmap strips, the models' facts, and stress curves.

import { chart } from "./chart.js";
import { fill, h } from "./dom.js";
import { table, whenChanged } from "./widgets.js";

export function results(session) {
  const [strips, facts, device, curves] = [h(".strips"), h(".facts"), h("p.muted.device"), h(".curves")];
  const showFacts = whenChanged((rows) => fill(facts, rows && table(rows)));
  let [shownMaps, shownCurves] = [null, null];

  function strip({ title, strip: maps }) {
    const { heat } = session;
    const own = heat.strip === "attention";
    const thumbnail = ({ name, picture }) =>
      h(
        "button.thumbnail",
        { ariaCurrent: name === (own ? heat.attention : heat.layer), onclick: () => session.setHeat(own ? { attention: name } : { layer: name }) },
        h("img", { src: picture, alt: "" }),
        h("span", {}, name),
      );
    const none = h("p.muted", {}, own ? "This model has no attention block." : "There is nothing to explain.");
    return h("section.strip", {}, h("h3", {}, `${title}: ${own ? "its own attention" : "shallow to deep"}`), h(".maps", {}, maps.length ? maps.map(thumbnail) : none));
  }

  function show() {
    const { maps, heat } = session;
    showFacts(session.reply?.facts ?? null);
    fill(device, session.reply && `Running on: ${session.reply.device}`);
    strips.hidden = !maps || heat.strip === "none";
    strips.classList.toggle("stale", Boolean(maps?.stale));
    if (maps !== shownMaps && !maps?.stale) fill(strips, !strips.hidden && maps.panels.map(strip));
    if (session.curves !== shownCurves) {
      const { figures, note } = session.curves ?? {};
      fill(curves, figures && h("section.card", {}, h("h3", {}, "This photo under stress"), h("p.muted", {}, note), h(".charts", {}, figures.map(chart))));
      if (figures) curves.scrollIntoView({ behavior: "smooth", block: "nearest" });
    }
    curves.hidden = !session.curves;
    [shownMaps, shownCurves] = [maps, session.curves];
  }
  return { element: h(".results", {}, strips, h("", {}, facts, device), curves), show };
}
