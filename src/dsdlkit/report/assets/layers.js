// Draws one sample's layers. Its maps come whole, as runs, and only what is in view becomes pixels.
// A `place` says where the image lies: its `left` and `top` in a `width` and `height`, and its `scale`.
"use strict";

const VOID = -(2 ** 31);
const FAULT = [255, 31, 143];
const WHITE = [255, 255, 255];
const DARK = [20, 22, 28];
/** The colour at each distance from a wrong pixel, in pixels of the screen. */
const RING = [...Array(11), WHITE, FAULT, FAULT, FAULT, WHITE];
const MOST_DRAWN_PIXELS = 2e6;

const rgbOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const palette = report.classes.map(({ colour }) => rgbOf(colour));

/** Colours for instances, with neighbouring ids far apart. */
const instanceColours = Array.from({ length: 97 }, (_, id) =>
  [0, 2.1, 4.2].map((phase) => Math.round(150 + 100 * Math.cos(id * 2.4 + phase))),
);

async function loadPicture(index) {
  const picture = await load(String(index));
  for (const [name, plane] of Object.entries(picture.planes)) {
    picture.planes[name] = await unpacked(plane);
  }
  return picture;
}

/** Each run's value and the column that it ends before, and each row's first run. */
async function unpacked({ shape: [height, width], step, runs }) {
  const bytes = Uint8Array.from(atob(runs), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const numbers = new Int32Array(await new Response(stream).arrayBuffer());
  const [values, ends] = [
    numbers.subarray(0, numbers.length / 2),
    numbers.subarray(numbers.length / 2),
  ];
  const firsts = [0];
  for (let run = 0; run < ends.length; run++) {
    if (run > firsts.at(-1)) ends[run] += ends[run - 1];
    if (ends[run] === width) firsts.push(run + 1);
  }
  return { height, width, step, values, ends, firsts };
}

function valueAt(plane, row, column) {
  const [y, x] = [row, column].map((at) => Math.floor(at / plane?.step));
  if (!plane || y >= plane.height || x >= plane.width) return undefined;
  let run = plane.firsts[y];
  while (plane.ends[run] <= x) run++;
  return plane.values[run];
}

/** Calls `visit(value, from, to)` for the runs of a row that are in view and not 0. */
function visitRuns(plane, row, place, visit) {
  let from = place.left;
  for (let run = plane.firsts[row]; run < plane.firsts[row + 1] && from < place.width; run++) {
    const to = place.left + plane.ends[run] * plane.step * place.scale;
    if (plane.values[run] && to > 0) {
      visit(plane.values[run], Math.max(from, 0), Math.min(to, place.width));
    }
    from = to;
  }
}

/** A plane's value at the centre of each pixel in view. */
function resampled(plane, place) {
  const values = new Int32Array(place.width * place.height);
  for (let y = 0; plane && y < place.height; y++) {
    const row = Math.floor((y + 0.5 - place.top) / place.scale / plane.step);
    const at = (x) => y * place.width + Math.round(x);
    visitRuns(plane, row, place, (value, from, to) => values.fill(value, at(from), at(to)));
  }
  return values;
}

/** How many steps each pixel in view is from a marked one. None is lost, however small. */
function distances(plane, place) {
  const { width, height } = place;
  const steps = new Uint8Array(width * height).fill(255);
  for (let row = 0; row < plane.height; row++) {
    const [top, bottom] = [row, row + 1].map((at) => place.top + at * plane.step * place.scale);
    for (let y = Math.max(Math.floor(top), 0); y < Math.min(bottom, height); y++) {
      visitRuns(plane, row, place, (_, from, to) =>
        steps.fill(0, y * width + Math.floor(from), y * width + Math.ceil(to)),
      );
    }
  }
  // One sweep from the top left, and one from the bottom right.
  for (let sweep = 0; sweep < 2; sweep++, steps.reverse()) {
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++, at++) {
        const nearest = Math.min(x ? steps[at - 1] : 255, y ? steps[at - width] : 255);
        steps[at] = Math.min(steps[at], nearest + 1);
      }
    }
  }
  return steps;
}

/** The planes that `view` asks for. It has the side, the layers that are on and the hidden labels. */
function planesInView({ planes }, { side, layers }) {
  const isPredicted = side === "prediction";
  const on = (layer, plane) => (layers.has(layer) ? plane : undefined);
  return {
    labels: isPredicted ? planes.prediction : planes.labels,
    ids: on("instances", isPredicted ? planes.predicted_ids : planes.ids),
    crowds: on("crowds", planes.crowds),
    faults: on("faults", planes.faults),
    wrong: side === "difference" ? planes.difference : undefined,
  };
}

function drawPixels(canvas, picture, view, onScreen) {
  const room = Math.sqrt(MOST_DRAWN_PIXELS / onScreen.width / onScreen.height);
  const density = Math.max(Math.min(devicePixelRatio, room), 1);
  const place = Object.fromEntries(
    Object.entries(onScreen).map(([key, at]) => [key, at * density]),
  );
  const [width, height] = [place.width, place.height].map(Math.round);
  for (const sized of [canvas, place]) Object.assign(sized, { width, height });

  const planes = planesInView(picture, view);
  const [labels, ids, crowds, wrong] = ["labels", "ids", "crowds", "wrong"].map((name) =>
    resampled(planes[name], place),
  );
  const fromFault = planes.faults && distances(planes.faults, place);
  const faultReach = onScreen.scale < 4 ? 1 : 0;
  const objects = view.side === "prediction" ? {} : picture.objects;
  const fillsClasses = view.layers.has("semantic") && planes.labels;
  const fillsInstances = !fillsClasses && !planes.wrong;
  const alpha = 255 * view.opacity;

  const image = new ImageData(width, height);
  const { data } = image;
  const put = (at, colour, opacity) => {
    data[4 * at] = colour[0];
    data[4 * at + 1] = colour[1];
    data[4 * at + 2] = colour[2];
    data[4 * at + 3] = opacity;
  };
  const isHidden = (label) => view.hidden.size > 0 && view.hidden.has(label);
  const isEdge = (x, y, at) =>
    (x > 0 && ids[at - 1] !== ids[at]) ||
    (y > 0 && ids[at - width] !== ids[at]) ||
    (x + 1 < width && ids[at + 1] !== ids[at]) ||
    (y + 1 < height && ids[at + width] !== ids[at]);

  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at++) {
      const label = labels[at];
      const id = ids[at];
      if (fillsClasses && label && !isHidden(label)) {
        if (label === VOID) put(at, (x + y) & 4 ? WHITE : DARK, alpha * 0.6);
        else if (palette[label - 1]) put(at, palette[label - 1], alpha);
      }
      if (wrong[at] && !isHidden(label)) put(at, FAULT, 220);
      if (id > 0 && !isHidden(objects[id]?.label ?? label)) {
        if (isEdge(x, y, at)) put(at, WHITE, 255);
        else if (fillsInstances) put(at, instanceColours[id % instanceColours.length], alpha);
      }
      if (crowds[at] && x % 6 < 2 && y % 6 < 2 && !isHidden(label)) put(at, WHITE, 255);
      if (fromFault) {
        const ring = RING[Math.floor(fromFault[at] / density)];
        if (fromFault[at] <= faultReach) put(at, FAULT, (x - y) & 8 ? 235 : 150);
        else if (ring) put(at, ring, 255);
      }
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function drawShapes(svg, picture, view) {
  const boxPath = ([x, y, w, h]) => `M${x},${y}h${w}v${h}h${-w}z`;
  const add = (d, stroke, className) => {
    for (const attributes of [
      { d, class: `${className} halo` },
      { d, class: className, stroke },
    ]) {
      const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, value);
    }
  };
  svg.replaceChildren();
  for (const { label, rings, box, at_fault } of Object.values(picture.objects)) {
    if (view.hidden.has(label)) continue;
    const [colour, marked] = [
      classAt(label)?.colour ?? "#fff",
      at_fault && view.layers.has("faults"),
    ];
    const className = marked ? "at-fault" : "";
    if (rings.length && (marked || view.layers.has("polygons"))) {
      add(rings.map((ring) => `M${ring}z`).join(""), colour, className);
    }
    if (box && (marked || view.layers.has("boxes"))) add(boxPath(box), colour, className);
  }
}
