// A photo with boxes that zooms and pans by mouse, keys or fingers. It draws and reports; it decides nothing.
//
//   const stage = new Stage();                // new Stage(camera) makes several move together
//   parent.append(stage.element);             // it takes the photo's shape, up to --stage-height (75vh)
//   stage.setPhoto(url, [width, height]);     // the full photo's size; the picture at `url` may be smaller
//   stage.setBoxes([{ xyxy, colour, label, dashed, filled, faint, selected }]);   // most important first
//   stage.onTap = (point, box) => …;          // `box` is the smallest one there, or undefined
//
// Points and boxes are in pixels of the full photo. To edit, set `stage.tool` to an object with any of:
//
//   down(point, event)   return true to take this drag; otherwise it pans, or ends as a tap
//   move(point, event), up(point, event), cancel()   the rest of a taken drag; a second finger cancels it
//   hover(point, event)  return a CSS cursor, or nothing for the usual one
//   key(event)           return true if the key was used
//   paint(context)       draws above the boxes in screen pixels: see toScreen(point) and `scale`
//
// The stage repaints after each pointer call; call redraw() after any other change. Set `stage.drawing`
// while one finger should draw and not scroll the page. For embedding a module, see embed.js.

import { paintBoxes } from "./boxes.js";
import { Camera } from "./camera.js";
import { clamp, h } from "./dom.js";
import { listenForGestures } from "./gestures.js";

const REACH_PX = 8; // how far beside a small box a finger still hits it

export class Stage {
  size = null;
  boxes = [];
  tool = null;
  onTap = null;
  #covers = [];
  #hovered;
  #frame = 0;
  #screen = [1, 1];

  constructor(camera = new Camera()) {
    this.camera = camera;
    this.photo = h("img.photo", { alt: "" });
    this.overlay = h("img.overlay", { alt: "", hidden: true });
    this.coverCanvas = h("canvas.covers");
    this.lit = h(".lit", {}, this.photo, this.coverCanvas);
    this.surface = h("canvas.marks", { tabIndex: 0, role: "img", "aria-label": "The photo with its boxes" });
    const button = (text, title, onclick) => h("button", { title, "aria-label": title, onclick }, text);
    const zoom = h(
      ".zoom",
      {},
      button("+", "Zoom in", () => this.zoomBy(1.8)),
      button("−", "Zoom out", () => this.zoomBy(1 / 1.8)),
      button("Fit", "Show the whole photo", () => camera.reset()),
    );
    this.element = h(".stage", {}, this.lit, this.overlay, this.surface, zoom);
    camera.addEventListener("move", () => this.redraw());
    new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width) return;
      this.#screen = [contentRect.width, contentRect.height];
      this.#paint();
    }).observe(this.element);
    listenForGestures(this);
  }

  setPhoto(url, size) {
    if (this.photo.getAttribute("src") !== url) this.photo.src = url;
    this.size = size;
    this.element.style.aspectRatio = String(clamp(size[0] / size[1], 0.5, 3));
    this.redraw();
  }

  setBoxes(boxes) {
    this.boxes = boxes;
    this.redraw();
  }

  /** I' = αI on the photo and its covers. */
  setBrightness(alpha) {
    this.lit.style.filter = alpha === 1 ? "" : `brightness(${alpha})`;
  }

  /** Polygons that hide parts of the photo: [{ corners, colour }]. */
  setCovers(covers) {
    this.#covers = covers;
    this.redraw();
  }

  /** A picture that spans the photo exactly, or null. */
  setOverlay(url, opacity = 1) {
    this.overlay.hidden = !url;
    if (url && this.overlay.getAttribute("src") !== url) this.overlay.src = url;
    this.overlay.style.opacity = opacity;
  }

  set drawing(on) {
    this.element.classList.toggle("drawing", on);
  }

  /** Screen pixels a photo pixel. */
  get scale() {
    return this.camera.zoom * Math.min(...this.#screen.map((side, axis) => side / this.size[axis]));
  }

  toScreen(point) {
    const [origin, scale] = [this.#origin(), this.scale];
    return point.map((value, axis) => origin[axis % 2] + value * scale);
  }

  toPhoto(point) {
    const [origin, scale] = [this.#origin(), this.scale];
    return point.map((value, axis) => (value - origin[axis % 2]) / scale);
  }

  /** Zoom, while the spot at the screen point `from` goes to `to`. */
  zoomBy(factor, from = this.#screen.map((side) => side / 2), to = from) {
    if (!this.size) return;
    const allowed = this.camera.allowed(factor);
    const [spot, scale] = [this.toPhoto(from), this.scale * allowed];
    const centre = spot.map((value, axis) => (value + (this.#screen[axis] / 2 - to[axis]) / scale) / this.size[axis]);
    this.camera.move(this.camera.zoom * allowed, centre);
  }

  boxAt([x, y]) {
    const area = ({ xyxy }) => (xyxy[2] - xyxy[0]) * (xyxy[3] - xyxy[1]);
    const within = (reach) =>
      this.boxes
        .filter(({ xyxy: [x1, y1, x2, y2] }) => x >= x1 - reach && x <= x2 + reach && y >= y1 - reach && y <= y2 + reach)
        .sort((a, b) => area(a) - area(b))[0];
    return within(0) ?? within(REACH_PX / this.scale);
  }

  hover(point, event) {
    const box = point ? this.boxAt(point) : undefined;
    const usual = box && this.onTap ? "pointer" : this.camera.zoom > 1 ? "grab" : "";
    this.surface.style.cursor = (point && this.tool?.hover?.(point, event)) || usual;
    if (box !== this.#hovered || this.tool) this.redraw();
    this.#hovered = box;
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  }

  /** Where the photo's corner is on screen. The photo is centred while it fits, and else leaves no gap. */
  #origin() {
    return this.#screen.map((side, axis) => {
      const extent = this.size[axis] * this.scale;
      return extent <= side ? (side - extent) / 2 : clamp(side / 2 - this.camera.centre[axis] * extent, side - extent, 0);
    });
  }

  #paint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.size) return;
    const [[left, top], scale] = [this.#origin(), this.scale];
    const [width, height] = this.size.map((side) => side * scale);
    const place = { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` };
    for (const image of [this.photo, this.overlay]) Object.assign(image.style, place);
    this.element.classList.toggle("zoomed", this.camera.zoom > 1);

    this.coverCanvas.hidden = !this.#covers.length;
    if (this.#covers.length) this.#paintCovers(this.#cleared(this.coverCanvas), [left, top, width, height]);
    const context = this.#cleared(this.surface);
    const placed = this.boxes.map((box) => ({ box, rect: this.toScreen(box.xyxy) }));
    paintBoxes(context, placed, this.#hovered, this.#screen);
    this.tool?.paint?.(context);
  }

  #paintCovers(context, photoRect) {
    context.save();
    context.beginPath();
    context.rect(...photoRect);
    context.clip();
    for (const { corners, colour } of this.#covers) {
      context.beginPath();
      for (const corner of corners) context.lineTo(...this.toScreen(corner));
      context.fillStyle = colour;
      context.fill();
    }
    context.restore();
  }

  #cleared(canvas) {
    const [width, height] = this.#screen.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...this.#screen);
    return context;
  }
}
