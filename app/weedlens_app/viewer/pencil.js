// The stage's editing tool: moving, resizing and drawing boxes, and marking the quadrat frame.
//
// `editor` gives `sheet`, `mode`, `selected` and `colour`, and hears of `move`, `draw` and `setFrame`.

import { clamp } from "./dom.js";

const LEAST_PX = 5; // on screen; a smaller drag is a tap
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const reach = (event) => (event.pointerType === "touch" ? 20 : 8);
const ordered = ([x1, y1, x2, y2]) => [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];

export class Pencil {
  #drag = null; // { from, edges, start, xyxy } for a box, { corner, corners } for the frame
  #corners = []; // of a frame that is being marked
  #cursor = null; // for those who draw with the keyboard

  constructor(stage, editor) {
    Object.assign(this, { stage, editor });
  }

  get marked() {
    return this.#corners.length;
  }

  reset() {
    [this.#drag, this.#corners, this.#cursor] = [null, [], null];
  }

  down(point, event) {
    const { mode, selected } = this.editor;
    this.#cursor = null;
    if (mode === "frame") {
      const corner = this.#cornerAt(point, event);
      this.#drag = corner < 0 ? null : { corner, corners: this.#frame() };
    } else if (mode === "draw" || event.shiftKey) {
      this.#drag = { from: point, edges: [2, 3], start: [...point, ...point], fresh: true };
    } else {
      const edges = this.#edgesAt(point, event);
      this.#drag = edges && { from: point, edges, start: selected.xyxy };
    }
    return Boolean(this.#drag);
  }

  move(point) {
    const drag = this.#drag;
    if (!drag) return;
    if (drag.corners) drag.corners[drag.corner] = this.#within(point);
    else {
      const shift = point.map((value, axis) => value - drag.from[axis]);
      if (drag.xyxy || Math.hypot(...shift) * this.stage.scale >= LEAST_PX) {
        drag.xyxy = this.#shifted(drag.start, drag.edges, shift);
      }
    }
  }

  up(point) {
    const drag = this.#drag;
    this.#drag = null;
    if (!drag) return;
    if (drag.corners) this.editor.setFrame(drag.corners);
    else if (!drag.xyxy) this.stage.onTap(point, this.stage.boxAt(point));
    else if (drag.fresh) this.editor.draw(drag.xyxy);
    else this.editor.move(drag.xyxy);
  }

  cancel() {
    this.#drag = null;
  }

  /** A tap places a box of the class's usual size, or the next corner of the frame. */
  place(point) {
    const { sheet, mode, label } = this.editor;
    if (mode === "frame") {
      this.#corners.push(this.#within(point));
      if (this.#corners.length === 4) this.editor.setFrame(this.#corners.splice(0));
    } else {
      const sides = sheet.plants.filter((p) => p.label === label).map(({ xyxy: b }) => (b[2] - b[0] + b[3] - b[1]) / 2);
      const half = (sides.sort((a, b) => a - b)[sides.length >> 1] ?? 48 / this.stage.scale) / 2;
      this.editor.draw(this.#within([...point.map((v) => v - half), ...point.map((v) => v + half)]));
    }
    this.stage.redraw();
  }

  hover(point, event) {
    if (this.editor.mode === "frame") return this.#cornerAt(point, event) < 0 ? "crosshair" : "move";
    if (this.editor.mode === "draw" || event.shiftKey) return "crosshair";
    const edges = this.#edgesAt(point, event);
    if (!edges || edges.length === 4) return edges && "move";
    return `${[1, 3, 0, 2].map((edge) => (edges.includes(edge) ? "wnes"[edge] : "")).join("")}-resize`;
  }

  /** Arrows move the chosen box, or with Shift resize it; while drawing they move a cursor for Space. */
  key(event) {
    const { mode, selected } = this.editor;
    const arrow = ARROWS[event.key];
    if (mode !== "select" && (arrow || event.key === " ")) {
      this.#cursor ??= this.stage.camera.centre.map((share, axis) => share * this.stage.size[axis]);
      const step = (event.shiftKey ? 4 : 20) / this.stage.scale;
      if (arrow) this.#cursor = this.#within(this.#cursor.map((value, axis) => value + arrow[axis] * step));
      else this.place(this.#cursor);
    } else if (arrow && selected && selected.status !== "rejected") {
      const shift = arrow.map((sign) => (sign * 4) / this.stage.scale);
      this.editor.move(this.#shifted(selected.xyxy, event.shiftKey ? [2, 3] : [0, 1, 2, 3], shift), { soon: true });
    } else return false;
    event.preventDefault();
    this.stage.redraw();
    return true;
  }

  paint(context) {
    if (!this.editor.sheet) return;
    const { sheet, selected, mode, colour, view } = this.editor;
    const screen = (point) => this.stage.toScreen(point);
    for (const plant of view === "yours" ? sheet.plants : []) {
      if (!["suggested", "rejected"].includes(plant.status)) tick(context, screen(plant.xyxy), this.editor.colourOf(plant.label));
    }
    const frame = this.#corners.length ? [] : (this.#drag?.corners ?? this.#frame()).map(screen);
    if (frame.length) {
      const trace = () => (frame.forEach((corner, n) => context[n ? "lineTo" : "moveTo"](...corner)), context.closePath());
      context.beginPath();
      context.rect(...screen([0, 0]), ...sheet.size.map((side) => side * this.stage.scale));
      trace();
      context.fillStyle = "#10151170";
      context.fill("evenodd");
      stroke(context, "#fff", trace);
    }
    if (mode === "frame") {
      const marks = this.#corners.map(screen);
      stroke(context, "#fff", () => marks.forEach((corner) => context.lineTo(...corner)));
      for (const corner of [...frame, ...marks]) grip(context, corner, 6);
    }
    const xyxy = this.#drag?.xyxy ?? (mode === "select" && view === "yours" && selected?.status !== "rejected" && selected?.xyxy);
    if (xyxy) {
      const [x1, y1, x2, y2] = screen(xyxy);
      if (this.#drag?.xyxy) stroke(context, this.#drag.fresh ? colour : "#fff", () => context.rect(x1, y1, x2 - x1, y2 - y1));
      for (const corner of [[x1, y1], [x2, y1], [x2, y2], [x1, y2]]) grip(context, corner, x2 - x1 < 30 ? 2.5 : 4.5);
    }
    if (this.#cursor) {
      const [x, y] = screen(this.#cursor);
      stroke(context, "#fff", () => (context.rect(x - 12, y, 24, 0), context.rect(x, y - 12, 0, 24)));
    }
  }

  #frame() {
    const { frame, size } = this.editor.sheet;
    return (frame ?? []).map((corner) => corner.map((share, axis) => share * size[axis]));
  }

  #cornerAt([x, y], event) {
    const near = ([cx, cy]) => Math.hypot(cx - x, cy - y) * this.stage.scale < 1.5 * reach(event);
    return this.#corners.length ? -1 : this.#frame().findIndex(near);
  }

  /** Which of x1, y1, x2, y2 of the chosen box a drag from here would move; all four from inside it. */
  #edgesAt(point, event) {
    const { selected, view } = this.editor;
    if (!selected || selected.status === "rejected" || view !== "yours") return null;
    const [box, outer] = [selected.xyxy, reach(event) / this.stage.scale];
    const edges = [];
    for (const axis of [0, 1]) {
      const [before, after] = [point[axis] - box[axis], box[axis + 2] - point[axis]];
      if (Math.min(before, after) < -outer) return null;
      if (Math.min(before, after) < Math.min(outer, (before + after) / 4)) edges.push(before < after ? axis : axis + 2);
    }
    return edges.length ? edges : [0, 1, 2, 3];
  }

  #shifted(xyxy, edges, shift) {
    const kept = (axis) => clamp(shift[axis], -xyxy[axis], this.stage.size[axis] - xyxy[axis + 2]);
    const by = edges.length === 4 ? [kept(0), kept(1)] : shift;
    return this.#within(ordered(xyxy.map((value, edge) => value + (edges.includes(edge) ? by[edge % 2] : 0))));
  }

  #within(values) {
    return values.map((value, index) => clamp(Math.round(value * 10) / 10, 0, this.stage.size[index % 2]));
  }
}

function stroke(context, colour, trace) {
  for (const [strokeStyle, lineWidth] of [["#101511a0", 3.5], [colour, 1.75]]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.beginPath();
    trace();
    context.stroke();
  }
}

/** Marks a box that a person has vouched for, in its corner, where the box has room. */
function tick(context, [x1, y1, x2, y2], colour) {
  if (Math.min(x2 - x1, y2 - y1) < 26) return;
  Object.assign(context, { fillStyle: colour, strokeStyle: "#101511", lineWidth: 1.75 });
  context.fillRect(x2 - 13, y2 - 13, 13, 13);
  context.beginPath();
  for (const [left, up] of [[10, 6], [7, 3], [2, 10]]) context.lineTo(x2 - left, y2 - up);
  context.stroke();
}

function grip(context, [x, y], radius) {
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#101511", lineWidth: 1.25 });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}
