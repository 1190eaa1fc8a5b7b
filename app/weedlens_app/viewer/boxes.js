// Painting boxes and their names on a canvas, in screen pixels.

const INK = "#101511";
const TAG_HEIGHT = 17;
const NAMED_FROM_PX = 44;

const overlaps = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/** `placed` pairs each box with its screen rectangle, most important first. */
export function paintBoxes(context, placed, hovered, [width, height]) {
  const visible = placed.filter(({ rect }) => overlaps(rect, [0, 0, width, height]));
  const stands = ({ box }) => box.selected || box === hovered;
  context.lineJoin = "round";
  for (const item of [...visible].reverse()) outline(context, item, stands(item));

  // A name is shown only where it hides no other plant; pointing at a box always shows it.
  context.font = "600 11.5px system-ui, sans-serif";
  context.textBaseline = "middle";
  const tags = [];
  for (const item of [...visible.filter(stands), ...visible.filter((other) => !stands(other))]) {
    const { box, rect } = item;
    if (!box.label || (!stands(item) && (box.faint || rect[2] - rect[0] < NAMED_FROM_PX))) continue;
    const tagWidth = context.measureText(box.label).width + 10;
    const x = Math.max(0, Math.min(rect[0] - 1, width - tagWidth));
    const y = Math.max(0, rect[1] - TAG_HEIGHT);
    const tag = [x, y, x + tagWidth, y + TAG_HEIGHT];
    const hides = (other) => other !== item && overlaps(tag, other.rect) && !holds(other.rect, rect);
    if (stands(item) || !(tags.some((other) => overlaps(tag, other.tag)) || visible.some(hides))) {
      tags.push({ tag, box });
    }
  }
  for (const { tag, box } of tags.reverse()) {
    context.fillStyle = box.colour;
    context.beginPath();
    context.roundRect(tag[0], tag[1], tag[2] - tag[0], TAG_HEIGHT, 3);
    context.fill();
    context.fillStyle = INK;
    context.fillText(box.label, tag[0] + 5, tag[1] + TAG_HEIGHT / 2 + 0.5);
  }
}

const holds = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];

function outline(context, { box, rect: [x1, y1, x2, y2] }, stands) {
  const line = stands ? 3 : Math.min(x2 - x1, y2 - y1) < 22 ? 1.5 : 2;
  context.globalAlpha = box.faint && !stands ? 0.75 : 1;
  if (box.filled) {
    context.fillStyle = `${box.colour}55`;
    context.fillRect(x1, y1, x2 - x1, y2 - y1);
  }
  context.setLineDash(box.dashed ? [5, 4] : []);
  for (const [colour, lineWidth] of [["#101511a0", line + 1.75], [box.colour, line]]) {
    context.strokeStyle = colour;
    context.lineWidth = lineWidth;
    context.strokeRect(x1, y1, x2 - x1, y2 - y1);
  }
  context.setLineDash([]);
  context.globalAlpha = 1;
}
