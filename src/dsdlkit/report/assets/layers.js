// One sample's layers: loading them, and drawing the ones that are switched on.
// They come as numbers in a script, since a page opened from disk may not read an image's pixels.
"use strict";

const VOID = -(2 ** 31);
const FAULT = [255, 31, 143];
const WHITE = [255, 255, 255];
const DARK = [20, 22, 28];
const DRAWN_SIDE = 1500;
const DRAWN_PIXELS = 2e6;

const classAt = (label) => report.classes[label - 1];
const rgbOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const palette = report.classes.map(({ colour }) => rgbOf(colour));

const awaited = new Map();

/** Each sample's script calls this. */
function receiveSample(index, sample) {
  awaited.get(index)?.(sample);
  awaited.delete(index);
}

async function loadSample(index) {
  const script = element("script", { src: `samples/${index}.js` });
  const sample = await new Promise((resolve, reject) => {
    awaited.set(index, resolve);
    script.onerror = () =>
      reject(new Error(`${script.getAttribute("src")} is missing from this report.`));
    document.head.append(script);
  }).finally(() => script.remove());
  for (const [name, packed] of Object.entries(sample.planes)) {
    const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    sample.planes[name] = new Int32Array(await new Response(stream).arrayBuffer());
  }
  return sample;
}

/** Colours for instances, with neighbouring ids far apart. */
const instanceColours = Array.from({ length: 97 }, (_, id) =>
  [0, 2.1, 4.2].map((phase) => Math.round(150 + 100 * Math.cos(id * 2.4 + phase))),
);

/** `view` has the layers that are on, the hidden labels and the opacity. */
function drawPixels(canvas, sample, view) {
  const [height, width] = sample.shown;
  // A small map is drawn larger, which keeps the lines round its instances thin.
  const zoom = Math.max(
    Math.floor(
      Math.min(DRAWN_SIDE / Math.max(width, height), Math.sqrt(DRAWN_PIXELS / width / height)),
    ),
    1,
  );
  Object.assign(canvas, { width: width * zoom, height: height * zoom });
  const image = new ImageData(canvas.width, canvas.height);
  const { data } = image;
  const on = (layer, plane) => (view.layers.has(layer) ? sample.planes[plane] : undefined);
  const [ids, faults, wrong] = [
    on("instances", "ids"),
    on("faults", "faults"),
    on("difference", "difference"),
  ];
  const labels = on("prediction", "prediction") ?? on("semantic", "labels");
  const alpha = 255 * view.opacity;
  const put = (at, colour, opacity) => {
    data[at] = colour[0];
    data[at + 1] = colour[1];
    data[at + 2] = colour[2];
    data[at + 3] = opacity;
  };
  const sourceOf = (x, y) => ((y / zoom) | 0) * width + ((x / zoom) | 0);
  const isEdge = (x, y, id) =>
    (x > 0 && ids[sourceOf(x - 1, y)] !== id) ||
    (y > 0 && ids[sourceOf(x, y - 1)] !== id) ||
    (x + 1 < image.width && ids[sourceOf(x + 1, y)] !== id) ||
    (y + 1 < image.height && ids[sourceOf(x, y + 1)] !== id);

  for (let y = 0, at = 0; y < image.height; y++) {
    for (let x = 0; x < image.width; x++, at += 4) {
      const source = sourceOf(x, y);
      const label = labels?.[source];
      if (label && !view.hidden.has(label)) {
        const colour = label === VOID ? ((x + y) & 4 ? WHITE : DARK) : palette[label - 1];
        if (colour) put(at, colour, label === VOID ? alpha * 0.6 : alpha);
      }
      const id = ids?.[source];
      if (id > 0 && !view.hidden.has(sample.objects[id]?.label ?? sample.planes.labels?.[source])) {
        if (isEdge(x, y, id)) put(at, WHITE, 255);
        else if (!labels) put(at, instanceColours[id % instanceColours.length], alpha);
      }
      if (wrong?.[source]) put(at, FAULT, 220);
      if (faults?.[source]) put(at, FAULT, (x - y) & 8 ? 235 : 150);
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function drawShapes(svg, sample, view) {
  const [height, width] = sample.size;
  const boxPath = ([x, y, w, h]) => `M${x},${y}h${w}v${h}h${-w}z`;
  const paths = [];
  const add = (d, stroke, className = "") => {
    for (const attributes of [
      { d, class: `${className} halo` },
      { d, class: className, stroke },
    ]) {
      const path = document.createElementNS(svg.namespaceURI, "path");
      for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, value);
      paths.push(path);
    }
  };
  const showsFaults = view.layers.has("faults");
  for (const { label, rings, box, at_fault } of Object.values(sample.objects)) {
    if (view.hidden.has(label)) continue;
    const [colour, marked] = [classAt(label)?.colour ?? "#fff", at_fault && showsFaults];
    const className = marked ? "at-fault" : "";
    if (rings.length && (marked || view.layers.has("polygons"))) {
      add(rings.map((ring) => `M${ring}z`).join(""), colour, className);
    }
    if (box && (marked || view.layers.has("boxes"))) add(boxPath(box), colour, className);
  }
  if (showsFaults) for (const box of sample.fault_boxes) add(boxPath(box), "none", "at-fault");
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren();
  for (const path of paths) svg.append(path);
}
