// The photo, once for each model, at one zoom.

import { Camera } from "./camera.js";
import { clamp, fill, h } from "./dom.js";
import { Stage } from "./stage.js";
import { buttons, swatch, whenChanged } from "./widgets.js";

const TALLEST_PX = 1100; // A frame that grows with its content would otherwise never stop.
const GAP_PX = 10;
const CAPTION_PX = 30;
const ABOVE_PX = 185; // the page's header, the toolbar and the bar over the panels
const NARROW_PX = 820; // as in lab.css
const FIRST_OCCLUSION = 0.5;
const BARE_GROUND_SHARE = 0.06; // half the side of an occluder that is placed where there is no box

export function panels(session) {
  const camera = new Camera();
  const [name, grid] = [h("span.muted.name"), h(".grid")];
  const mode = buttons(".choice", "Show", (value) => session.set({ show: value }));
  const element = h(".panels", {}, h(".bar", {}, name, mode.element), grid);
  const made = [];
  let shownPhoto;

  /** As many columns as make the photos largest within the window. */
  function arrange() {
    if (!session.photo || !grid.clientWidth) return;
    const narrow = innerWidth < NARROW_PX;
    const count = narrow ? 1 : grid.children.length;
    const aspect = session.photo.size[0] / session.photo.size[1];
    // On a phone the photo stays in sight above the sliders. Unlike innerHeight, this height holds in a scroll.
    const height = document.documentElement.clientHeight;
    const room = narrow ? Math.max(300, height * 0.48) : clamp(height - ABOVE_PX, 420, TALLEST_PX);
    const layouts = Array.from({ length: count }, (_, index) => {
      const [columns, rows] = [index + 1, Math.ceil(count / (index + 1))];
      const width = (grid.clientWidth - GAP_PX * index) / columns;
      return { columns, height: Math.min(width / aspect, (room - GAP_PX * (rows - 1)) / rows - CAPTION_PX) };
    });
    const best = layouts.reduce((a, b) => (b.height * 1.15 >= a.height ? b : a));
    grid.style.setProperty("--columns", best.columns);
    grid.style.setProperty("--stage-height", `${Math.floor(best.height)}px`);
  }
  new ResizeObserver(() => requestAnimationFrame(arrange)).observe(grid);
  addEventListener("resize", arrange);
  camera.addEventListener("move", () => camera.zoom > 1.5 && session.sharpen());

  function show() {
    const { photo, reply, controls } = session;
    if (!photo) return;
    const drawn = reply?.panels ?? controls.models.map((title) => ({ title, boxes: [], key: null }));
    if (photo !== shownPhoto || drawn.length !== grid.children.length) {
      while (made.length < drawn.length) made.push(panel(session, camera));
      fill(grid, made.slice(0, drawn.length).map((part) => part.element));
      if (photo !== shownPhoto) camera.reset();
      shownPhoto = photo;
      arrange();
    }
    name.textContent = session.busy.has("photo") ? "Opening your photo…" : `${photo.name} · ${photo.size.join(" × ")}`;
    const modes = [
      { value: "plants", title: controls.models.length > 1 ? "Side by side" : "Plants" },
      controls.models.length > 1 && { value: "disagreement", title: "Disagreement", help: "One photo, marked where the models differ" },
      reply?.labels && { value: "labels", title: "Hits and misses", help: `Against ${reply.labels}` },
    ].filter(Boolean);
    mode.show(modes, controls.show);
    mode.element.hidden = modes.length < 2;
    const covers = coversAt(session.occluders.each, session.edit.occlusion);
    drawn.forEach((content, index) => made[index].show(content, covers));
  }
  return { element, show };
}

/** The same rule as `Occluder.corners_px`, so the picture need not wait for the server. */
function coversAt(occluders, amount) {
  return (amount > 0 ? occluders : []).map(({ start, end, power, colour }) => {
    const grown = amount ** power;
    return { colour, corners: start.map((corner, index) => corner.map((from, axis) => from + grown * (end[index][axis] - from))) };
  });
}

function panel(session, camera) {
  const stage = new Stage(camera);
  const [caption, message] = [h("figcaption"), h("p.message", { hidden: true })];
  stage.element.append(message);
  stage.onTap = (point, box) => {
    if (session.edit.picked) pick(session, point, box);
    else if (box) session.setHeat({ on: true, plant: box.xyxy, attention: null });
    else if (session.heat.plant) session.setHeat({ plant: null });
  };
  const entry = ({ title, count, colour, dashed }) => h("span.entry", {}, colour && swatch(colour, dashed), h("b", {}, count), ` ${title}`);
  const write = whenChanged(({ title, key, doubt }) =>
    fill(caption, h("h3", {}, title), key?.map(entry), key?.length === 0 && h("span.muted", {}, "no boxes"), doubt && h("span.doubt", {}, doubt)),
  );
  const element = Object.assign(h("figure.panel", {}, caption, stage.element), { stage });

  function show({ title, boxes, key, doubt }, covers) {
    const { photo, heat, maps, edit } = session;
    const map = heat.on && maps?.panels.find((other) => other.title === title);
    const target = map && !maps.stale && String(map.plant);
    write({ title, key, doubt });
    stage.setPhoto(photo.preview, photo.size);
    stage.setBrightness(edit.brightness);
    stage.setCovers(covers);
    stage.setBoxes(heat.on ? boxes.map((box) => ({ ...box, faint: true, selected: String(box.xyxy) === target })) : boxes);
    // A map of other settings would mislead, so it goes at once.
    stage.setOverlay(map && !maps.stale ? map.picture : null, heat.opacity);
    const working = session.busy.has("heat") || session.busy.has("resting");
    fill(message, heat.on && (working ? "Making the heatmap…" : map?.message)).hidden = !message.textContent;
  }
  return { element, show };
}

function pick(session, [x, y], box) {
  const { picked, occlusion } = session.edit;
  const [width, height] = session.photo.size;
  if (x < 0 || y < 0 || x > width || y > height) return;
  const others = picked.filter(([x1, y1, x2, y2]) => x < x1 || x > x2 || y < y1 || y > y2);
  const reach = BARE_GROUND_SHARE * Math.max(width, height);
  const added = others.length < picked.length ? [] : [box?.xyxy ?? [x - reach, y - reach, x + reach, y + reach]];
  session.setEdit({ picked: [...others, ...added], occlusion: occlusion || FIRST_OCCLUSION });
}
