// Which part of the photo is on screen. Stages that share a camera zoom and pan together.

import { clamp } from "./dom.js";

const MAX_ZOOM = 40;

export class Camera extends EventTarget {
  zoom = 1; // 1 shows the whole photo
  centre = [0.5, 0.5]; // in shares of the photo's width and height

  move(zoom, centre) {
    this.zoom = clamp(zoom, 1, MAX_ZOOM);
    this.centre = centre;
    this.dispatchEvent(new Event("move"));
  }

  reset() {
    this.move(1, [0.5, 0.5]);
  }

  /** The factor that is left of `factor` within the limits of the zoom. */
  allowed(factor) {
    return clamp(this.zoom * factor, 1, MAX_ZOOM) / this.zoom;
  }
}
