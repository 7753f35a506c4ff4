// The part of the viewer that holds the picture: zooming, moving, and naming what is pointed at.
"use strict";

const MARGIN = 16;
const MOST_SCALE = 48;
const ZOOM_STEP = 2;
const PAN_STEP = 120;

/** `x` and `y` are the point of the image that lies in the middle of the stage. */
const view = {
  picture: null,
  side: "",
  layers: null,
  hidden: new Set(),
  opacity: 0,
  zoom: 1,
  x: 0,
  y: 0,
};

function describe(label) {
  if (label === VOID)
    return { name: "void", colour: "repeating-linear-gradient(135deg, #fff 0 2px, #222 0 4px)" };
  if (label === 0) return { name: "background", colour: "transparent" };
  // A stored value that could be taken for a label is counted on from just above void.
  const stored = label <= VOID + report.classes.length + 2 ? label - VOID - 1 : label;
  return classAt(label) ?? { name: `${stored} (not a class)`, colour: "var(--fault)" };
}

function placement() {
  const { clientWidth: width, clientHeight: height } = $("stage");
  const [rows, columns] = view.picture.extent;
  const scale = view.zoom * Math.min((width - 2 * MARGIN) / columns, (height - 2 * MARGIN) / rows);
  const within = (middle, room, side) => {
    const half = Math.min((room / 2 - MARGIN) / scale, side / 2);
    return clamped(middle, half, side - half);
  };
  Object.assign(view, { x: within(view.x, width, columns), y: within(view.y, height, rows) });
  return {
    width,
    height,
    scale,
    left: width / 2 - view.x * scale,
    top: height / 2 - view.y * scale,
  };
}

function drawStage() {
  if (!view.picture || !$("stage").clientWidth) return;
  const place = placement();
  const { width, height, scale, left, top } = place;
  const [rows, columns] = view.picture.size;
  const size = `width: ${columns * scale}px; height: ${rows * scale}px`;
  $("picture").style = `left: ${left}px; top: ${top}px; ${size}`;
  $("shapes").setAttribute(
    "viewBox",
    [-left, -top, width, height].map((at) => at / scale).join(" "),
  );
  $("zoom-level").textContent = `${count(Math.round(100 * scale))}%`;
  $("pointer").hidden = true;
  drawPixels($("pixels"), view.picture, view, place);
}

/** The column and row, with their fractions, under the pointer. */
function positionOf({ clientX, clientY }) {
  const [stage, { left, top, scale }] = [$("stage").getBoundingClientRect(), placement()];
  return [(clientX - stage.left - left) / scale, (clientY - stage.top - top) / scale];
}

/** The point at `x` and `y` stays where it is. A factor of 0 shows the whole. */
function zoomBy(factor, [x, y] = [view.x, view.y]) {
  const most = Math.max((view.zoom * MOST_SCALE) / placement().scale, 4);
  const zoom = clamped(view.zoom * factor, 1, most);
  const kept = view.zoom / zoom;
  Object.assign(view, { zoom, x: x + (view.x - x) * kept, y: y + (view.y - y) * kept });
  drawStage();
}

function moveBy(across, down) {
  const { scale } = placement();
  Object.assign(view, { x: view.x + across / scale, y: view.y + down / scale });
  drawStage();
}

/** Whether the key was one for the stage. */
function pressOnStage({ key, shiftKey }) {
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[key];
  if (factor !== undefined) zoomBy(factor);
  else if (shiftKey && ARROWS[key]) moveBy(...ARROWS[key].map((way) => way * PAN_STEP));
  else return false;
  return true;
}

/** Where a map had to be thinned, this speaks of a pixel that was kept. */
function linesAt(position) {
  const { planes, objects, fault_codes } = view.picture;
  const step = Math.max(1, ...Object.values(planes).map((plane) => plane.step));
  const [column, row] = position.map((at) => Math.floor(at / step) * step);
  const at = (plane) => valueAt(planes[plane], row, column);
  const named = (label, prefix = "") => [
    swatch(describe(label).colour),
    prefix + describe(label).name,
  ];
  const [label, id, predicted] = [at("labels"), at("ids"), at("prediction")];
  const object = objects[id];
  const hasOwnClass = object?.label > 0 && object.label !== label;
  return [
    label !== undefined && named(label),
    id > 0 && [
      ...(hasOwnClass ? [...named(object.label), " · "] : []),
      object?.caption || `instance ${id}`,
    ],
    at("crowds") && ["crowd"],
    predicted !== undefined && named(predicted, "predicted: "),
    at("faults") && [swatch("var(--fault)"), fault_codes[at("faults") - 1]],
    [muted("span", `row ${row}, column ${column}`)],
  ].filter(Boolean);
}

function point(event) {
  const [stage, tip, position] = [
    $("stage").getBoundingClientRect(),
    $("pointer"),
    positionOf(event),
  ];
  tip.hidden = position.some((at, axis) => at < 0 || at >= view.picture.extent[1 - axis]);
  if (tip.hidden) return;
  tip.replaceChildren(...linesAt(position).map((line) => element("p", {}, ...line)));
  tip.style = "left: 0; top: 0";
  const beside = (at, size, room) => Math.max(at + 16 + size > room ? at - 16 - size : at + 16, 0);
  const left = beside(event.clientX - stage.left, tip.offsetWidth, stage.width);
  const top = beside(event.clientY - stage.top, tip.offsetHeight, stage.height);
  tip.style = `left: ${left}px; top: ${top}px`;
}

let lastPointer = null;

$("scene").onpointerdown = $("scene").onpointermove = (event) => {
  if (event.type === "pointermove" && event.buttons && view.zoom > 1 && lastPointer) {
    moveBy(lastPointer.clientX - event.clientX, lastPointer.clientY - event.clientY);
  }
  lastPointer = event;
  point(event);
};
$("scene").onpointerleave = ({ pointerType }) => ($("pointer").hidden ||= pointerType !== "touch");
$("scene").onwheel = (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 400), positionOf(event));
};
$("scene").ondblclick = (event) => zoomBy(view.zoom > 1 ? 0 : 4, positionOf(event));
$("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
$("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
addEventListener("resize", drawStage);
