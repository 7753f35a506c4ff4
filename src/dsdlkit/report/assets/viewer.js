// The dialog that shows one sample: #sample-N by its number, or #worst-N by the rank of its score.
"use strict";

const SIDES = {
  truth: { showing: "The true classes and outlines.", without: [] },
  prediction: {
    showing: "The predicted classes and outlines.",
    without: ["crowds", "polygons", "boxes", "faults"],
  },
  difference: {
    showing: "Pink marks scored pixels of the wrong class. The outlines are the truth's.",
    without: ["semantic", "polygons", "boxes", "faults"],
  },
};
const NOT_DRAWN =
  "This sample is not drawn. For more pictures, make the report with `--gallery N`.";

/** The sample in the address: its `index`, its `hash`, and the hashes `before` and `after` it. */
let wanted = null;
let lastLink = null;

function sampleInAddress() {
  const [hash, kind, digits] = location.hash.match(/^#(sample|worst)-(\d+)$/) ?? [];
  const number = Number(digits);
  if (!hash) return null;
  if (kind === "worst") {
    const [before, after] = [number - 1, number + 1].map(
      (n) => list.ranking[n - 1] && `#worst-${n}`,
    );
    return { hash, before, after, index: list.ranking[number - 1]?.[0], isRanked: true };
  }
  const order = gallery.matches.includes(number) ? gallery.matches : [...list.paths.keys()];
  const at = order.indexOf(number);
  const [before, after] = [at - 1, at + 1].map(
    (n) => at >= 0 && n in order && `#sample-${order[n]}`,
  );
  return { hash, before, after, index: at < 0 ? undefined : number };
}

async function findingsOf(index) {
  if (!list.codes[index].length) return [];
  const [total, rows] = (await load(`findings-${Math.floor(index / list.samples_per_file)}`))[
    index
  ];
  const items = rows.map(([code, message, place, advice]) =>
    element(
      "li",
      {},
      badge(list.rules[code]),
      element("p", {}, ...withCode(message)),
      muted("p", place),
      advice && muted("p", ...withCode(advice)),
    ),
  );
  return total > rows.length
    ? [...items, muted("li", `${plural(total - rows.length, "more finding")}.`)]
    : items;
}

/** What there is to show of a sample, and a `remark` for when that is no picture. */
async function contentsOf({ index, isRanked }) {
  if (index === undefined) {
    const remark = isRanked
      ? `The ranking has ${plural(list.ranking.length, "sample")}.`
      : `The samples are numbered from 0 to ${count(list.paths.length - 1)}.`;
    return { items: [], remark };
  }
  try {
    const [items, picture] = await Promise.all([
      findingsOf(index),
      hasPicture.has(index) && loadPicture(index),
    ]);
    if (!picture) return { items, remark: NOT_DRAWN };
    items.push(...picture.notes.map((note) => muted("li", ...withCode(note))));
    return picture.size ? { items, picture } : { items, remark: "There is nothing to draw." };
  } catch (error) {
    return { items: [], remark: error.message };
  }
}

function factsOf(index, picture) {
  const rank = standings.get(index)?.rank + 1;
  const step = Math.max(...Object.values(picture?.planes ?? {}).map((plane) => plane.step));
  const facts = [
    rank && `${scoreOf(index)}, rank ${count(rank)} of ${count(standings.size)} from the worst`,
    `sample ${count(index)}`,
    splitOf(index),
    picture && `${count(picture.size[1])} × ${count(picture.size[0])}`,
    step > 1 && `maps thinned to one row and column in ${step}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** Only a class that is drawn has an amount, and can be hidden. */
function legendRow({ label, amount }) {
  const { name, colour } = describe(label);
  const parts = [swatch(colour), element("span", { className: "clipped", title: name }, name)];
  if (!amount) return element("li", {}, ...parts);
  const box = element("input", { type: "checkbox", checked: !view.hidden.has(label) });
  box.onchange = () => view.hidden[box.checked ? "delete" : "add"](label);
  return element("li", {}, element("label", {}, box, ...parts, muted("span", amount)));
}

function show({ index, before, after }, { items, picture, remark }) {
  const exists = index !== undefined;
  Object.assign(view, { picture, zoom: 1 });
  $("sample-name").textContent = exists ? nameOf(index) : "There is no such sample";
  $("sample-facts").textContent = exists ? factsOf(index, picture) : "";
  $("sample-path").textContent = list.paths[index] ?? "";
  $("sample-findings").replaceChildren(...items);
  const legend = picture?.legend ?? list.labels[index]?.map((label) => ({ label })) ?? [];
  $("legend").replaceChildren(...legend.map(legendRow));
  for (const id of ["legend", "sample-findings", "sample-path"]) {
    $(id).parentElement.hidden = !$(id).hasChildNodes();
  }
  allow($("previous"), before);
  allow($("next"), after);
  $("no-picture").replaceChildren(element("p", {}, ...withCode(remark ?? "")));
  $("no-picture").hidden = Boolean(picture);
  $("scene").hidden = $("controls").hidden = !picture;
  $("comparing").hidden = !picture?.planes.prediction;
  $("pointer").hidden = true;
  if (picture) $("stage").style.setProperty("--aspect", picture.extent[1] / picture.extent[0]);
  if (picture?.photo) $("photo").src = picture.photo;
  if (!$("viewer").open) $("viewer").showModal();
  redraw();
  const focused = document.activeElement;
  if (!$("viewer").contains(focused) || !focused.checkVisibility()) $("close").focus();
}

/** Read the controls, and draw what they ask for. */
function redraw() {
  const { picture } = view;
  if (!picture) return;
  view.side = picture.planes.prediction ? $("sides").querySelector(":checked").value : "truth";
  for (const box of $("layers").querySelectorAll("input")) {
    box.parentElement.hidden = !picture.layers.includes(box.name);
    box.disabled = SIDES[view.side].without.includes(box.name);
  }
  view.layers = new Set(
    [...$("layers").querySelectorAll(":checked:enabled")].map((box) => box.name),
  );
  view.opacity = $("opacity").value / 100;
  $("showing").textContent = SIDES[view.side].showing;
  $("photo").hidden = !picture.photo || !view.layers.has("image");
  drawShapes($("shapes"), picture, view);
  drawStage();
}

async function followAddress() {
  const sample = (wanted = sampleInAddress());
  if (!sample) return $("viewer").close();
  const contents = await contentsOf(sample);
  if (sample !== wanted) return;
  if (!$("viewer").open) {
    $("sides").querySelector(`[value=${sample.isRanked ? "difference" : "truth"}]`).checked = true;
  }
  show(sample, contents);
  $("viewer").onclose = () => leave(sample);
}

function stepTo(hash) {
  if (!hash) return;
  history.replaceState(null, "", hash);
  followAddress();
}

/** The focus goes back to the link that was followed, or else to the sample that was seen last. */
function leave({ hash, index, isRanked }) {
  if ($("viewer").open) return;
  if (wanted) history.replaceState(null, "", location.pathname + location.search);
  const followed = lastLink?.isConnected ? lastLink : null;
  const own = () => (isRanked ? document.querySelector(`[href="${hash}"]`) : turnToCard(index));
  const isSame = followed?.hash === hash || !wanted;
  (isSame ? followed : (own() ?? followed ?? $("search")))?.focus();
  wanted = lastLink = null;
}

addEventListener("popstate", followAddress);
addEventListener("click", ({ target }) => {
  lastLink = target.closest('a[href^="#sample-"], a[href^="#worst-"]') ?? lastLink;
  if (target === $("viewer") || target === $("close")) $("viewer").close();
});
addEventListener("keydown", (event) => {
  const { key, target, altKey, ctrlKey, metaKey } = event;
  if (!$("viewer").open || altKey || ctrlKey || metaKey || (target === $("opacity") && ARROWS[key]))
    return;
  if (view.picture && pressOnStage(event)) event.preventDefault();
  else if (key === "ArrowLeft" || key === "ArrowRight") {
    event.preventDefault();
    stepTo(key === "ArrowLeft" ? wanted.before : wanted.after);
  }
});
$("viewer").addEventListener("change", redraw);
$("opacity").oninput = redraw;
$("previous").onclick = () => stepTo(wanted.before);
$("next").onclick = () => stepTo(wanted.after);
followAddress();
