// The dialog that shows one sample. Its address is #sample-N, so it can be linked to.
"use strict";

const MOST_ZOOM = 40;
const view = { layers: new Set(), hidden: new Set(), opacity: 0, zoom: 1, x: 0, y: 0 };
let current = null;
let wanted = null;

const swatch = (colour) => element("span", { className: "swatch", style: `background: ${colour}` });

function describe(label) {
  if (label === VOID)
    return { name: "void", colour: "repeating-linear-gradient(135deg, #fff 0 2px, #222 0 4px)" };
  if (label === 0) return { name: "background", colour: "transparent" };
  return classAt(label) ?? { name: `${label} (not a class)`, colour: "var(--fault)" };
}

function redraw() {
  const checked = $("layers").querySelectorAll(":checked");
  view.layers = new Set([...checked].map((box) => box.name));
  view.opacity = $("opacity").value / 100;
  $("photo").hidden = !current.photo || !view.layers.has("image");
  drawPixels($("pixels"), current, view);
  drawShapes($("shapes"), current, view);
}

function legendRow({ label, amount }) {
  const { name, colour } = describe(label);
  const box = element("input", { type: "checkbox", checked: !view.hidden.has(label) });
  box.onchange = () => view.hidden[box.checked ? "delete" : "add"](label);
  const text = element("span", { className: "clipped", title: name }, name);
  return element(
    "label",
    {},
    box,
    swatch(colour),
    text,
    element("span", { className: "muted" }, amount),
  );
}

function findingRow({ severity, code, message }) {
  const parts = message
    .split("`")
    .map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element(
    "li",
    { className: severity },
    element("span", { className: "badge" }, code),
    element("p", {}, ...parts),
  );
}

function show(sample) {
  current = sample;
  const [height, width] = sample.size;
  $("sample-name").textContent = sample.name;
  $("sample-facts").textContent = sample.facts;
  $("stage").style.setProperty("--aspect", width / height);
  if (sample.photo) $("photo").src = sample.photo;
  for (const box of $("layers").querySelectorAll("input")) {
    box.parentElement.hidden = !sample.layers.includes(box.name);
  }
  $("legend").replaceChildren(...sample.legend.map(legendRow));
  const notes = sample.notes.map((note) => element("li", { className: "muted" }, note));
  $("sample-findings").replaceChildren(...sample.findings.map(findingRow), ...notes);
  for (const list of [$("legend"), $("sample-findings")])
    list.parentElement.hidden = !list.children.length;
  $("previous").disabled = !neighbour(-1);
  $("next").disabled = !neighbour(1);
  $("pointer").hidden = true;
  moveTo(1, 0, 0);
  redraw();
}

async function followAddress() {
  wanted = cards.find((card) => card.hash === location.hash);
  if (!wanted) return $("viewer").close();
  const card = wanted;
  const sample = await loadSample(Number(card.dataset.sample));
  if (card !== wanted) return;
  show(sample);
  if (!$("viewer").open) $("viewer").showModal();
}

/** The sample before or after this one, among those that the filters leave. */
function neighbour(step) {
  const shown = cards.filter((card) => !card.hidden || card === wanted);
  return shown[shown.indexOf(wanted) + step];
}

function go(step) {
  if (neighbour(step)) location.replace(neighbour(step).hash);
}

function moveTo(zoom, x, y) {
  const { offsetWidth, offsetHeight, style } = $("picture");
  const within = (offset, side) => Math.min(0, Math.max(offset, side * (1 - zoom)));
  Object.assign(view, { zoom, x: within(x, offsetWidth), y: within(y, offsetHeight) });
  style.transform = `translate(${view.x}px, ${view.y}px) scale(${zoom})`;
  style.setProperty("--zoom", zoom);
}

function zoomAt(event, factor) {
  event.preventDefault();
  const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
  const { left, top } = $("picture").getBoundingClientRect();
  const growth = zoom / view.zoom - 1;
  moveTo(zoom, view.x - (event.clientX - left) * growth, view.y - (event.clientY - top) * growth);
}

/** What lies at a point, given as fractions of the width and the height. */
function linesAt(across, down) {
  const cell = ([height, width]) => [Math.floor(across * width), Math.floor(down * height)];
  const [[x, y], [column, row]] = [cell(current.shown), cell(current.size)];
  const at = (plane) => current.planes[plane]?.[y * current.shown[1] + x];
  const named = (label, prefix = "") => [
    swatch(describe(label).colour),
    prefix + describe(label).name,
  ];
  const [label, id, predicted] = [at("labels"), at("ids"), at("prediction")];
  const object = current.objects[id];
  const hasOwnClass = object?.label > 0 && object.label !== label;
  return [
    label !== undefined && named(label),
    id > 0 && [
      ...(hasOwnClass ? [...named(object.label), " · "] : []),
      object?.caption || `instance ${id}`,
    ],
    predicted !== undefined && named(predicted, "predicted: "),
    at("faults") && [swatch("var(--fault)"), current.fault_codes[at("faults") - 1]],
    [element("span", { className: "muted" }, `row ${row}, column ${column}`)],
  ].filter(Boolean);
}

function point(event) {
  if (event.buttons && view.zoom > 1)
    moveTo(view.zoom, view.x + event.movementX, view.y + event.movementY);
  const [picture, stage, tip] = [
    $("picture").getBoundingClientRect(),
    $("stage").getBoundingClientRect(),
    $("pointer"),
  ];
  const fraction = (offset, side) => Math.min(Math.max(offset / side, 0), 1 - 1e-9);
  const lines = linesAt(
    fraction(event.clientX - picture.left, picture.width),
    fraction(event.clientY - picture.top, picture.height),
  );
  tip.replaceChildren(...lines.map((line) => element("p", {}, ...line)));
  Object.assign(tip, { hidden: false, style: "left: 0; top: 0" });
  const beside = (at, size, room) => Math.max(at + 16 + size > room ? at - 16 - size : at + 16, 0);
  const left = beside(event.clientX - stage.left, tip.offsetWidth, stage.width);
  const top = beside(event.clientY - stage.top, tip.offsetHeight, stage.height);
  tip.style = `left: ${left}px; top: ${top}px`;
}

function listen() {
  const [viewer, picture] = [$("viewer"), $("picture")];
  addEventListener("hashchange", followAddress);
  viewer.addEventListener("close", () => {
    if (wanted && !viewer.open) history.replaceState(null, "", location.pathname);
    wanted = null;
  });
  viewer.addEventListener("click", ({ target }) => target === viewer && viewer.close());
  viewer.addEventListener("change", redraw);
  addEventListener("keydown", ({ key, target }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step && viewer.open && target !== $("opacity")) go(step);
  });
  $("opacity").oninput = redraw;
  $("previous").onclick = () => go(-1);
  $("next").onclick = () => go(1);
  $("close").onclick = () => viewer.close();
  picture.onpointermove = picture.onpointerdown = point;
  picture.onpointerleave = ({ pointerType }) => ($("pointer").hidden = pointerType !== "touch");
  picture.onwheel = (event) => zoomAt(event, Math.exp(-event.deltaY / 400));
  picture.ondblclick = (event) => zoomAt(event, view.zoom > 1 ? 0 : 4);
}

if (cards.length) {
  listen();
  followAddress();
}
