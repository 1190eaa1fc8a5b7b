// Mouse, pen and finger input for a stage: drag, pinch, wheel, tap and keys.

const TAP_PX = 6;
const KEY_PAN_PX = 60;

export function listenForGestures(stage) {
  const surface = stage.surface;
  const pointers = new Map();
  let travelled = 0;
  let toolHasIt = false;

  const at = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const middle = (points) => [0, 1].map((axis) => points.reduce((sum, p) => sum + p[axis], 0) / points.length);
  const spread = ([a, b]) => (b ? Math.max(1, Math.hypot(a[0] - b[0], a[1] - b[1])) : 1);

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !stage.size) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at(event));
    if (pointers.size === 1) {
      travelled = 0;
      toolHasIt = Boolean(stage.tool?.down?.(stage.toPhoto(at(event)), event));
    } else {
      if (toolHasIt) stage.tool.cancel?.();
      [toolHasIt, travelled] = [false, Infinity];
    }
    stage.redraw();
  });

  surface.addEventListener("pointermove", (event) => {
    if (!stage.size) return;
    if (!pointers.has(event.pointerId)) return stage.hover(stage.toPhoto(at(event)), event);
    const before = [...pointers.values()];
    pointers.set(event.pointerId, at(event));
    const after = [...pointers.values()];
    const [from, to] = [middle(before), middle(after)];
    travelled += Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (toolHasIt) {
      stage.tool.move?.(stage.toPhoto(to), event);
      stage.redraw();
    } else stage.zoomBy(spread(after) / spread(before), from, to);
  });

  const release = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const point = stage.toPhoto(at(event));
    if (event.type === "pointercancel") {
      if (toolHasIt) stage.tool.cancel?.();
    } else if (toolHasIt) stage.tool.up?.(point, event);
    else if (travelled < TAP_PX) stage.onTap?.(point, stage.boxAt(point));
    toolHasIt = false;
    stage.redraw();
  };
  surface.addEventListener("pointerup", release);
  surface.addEventListener("pointercancel", release);
  surface.addEventListener("pointerleave", () => stage.hover(null));

  // The wheel scrolls the page until the user has shown interest in the photo.
  surface.addEventListener(
    "wheel",
    (event) => {
      const wanted = event.ctrlKey || stage.camera.zoom > 1 || (surface.matches(":focus") && event.deltaY < 0);
      if (!stage.size || !wanted) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      const speed = event.ctrlKey && Math.abs(pixels) < 50 ? 0.01 : 0.002; // A trackpad's pinch comes in small steps.
      stage.zoomBy(Math.exp(-pixels * speed), at(event));
    },
    { passive: false },
  );

  const pan = (x, y) => stage.zoomBy(1, [0, 0], [x * KEY_PAN_PX, y * KEY_PAN_PX]);
  const zoomKeys = {
    "+": () => stage.zoomBy(1.5),
    "=": () => stage.zoomBy(1.5),
    "-": () => stage.zoomBy(1 / 1.5),
    0: () => stage.camera.reset(),
  };
  const panKeys = {
    ArrowLeft: () => pan(1, 0),
    ArrowRight: () => pan(-1, 0),
    ArrowUp: () => pan(0, 1),
    ArrowDown: () => pan(0, -1),
  };
  surface.addEventListener("keydown", (event) => {
    if (!stage.size || stage.tool?.key?.(event) || event.ctrlKey || event.metaKey) return;
    const action = zoomKeys[event.key] ?? (stage.camera.zoom > 1 && panKeys[event.key]);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
