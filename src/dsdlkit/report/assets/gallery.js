// The list of all samples, a page at a time. What it shows follows from the address alone.
"use strict";

const PAGE_SIZE = 120;
const EAGER_PICTURES = 40;

/** What `samples/list.js` holds: `paths`, `labels` and `codes` have an item for each sample. */
const list = received;
const hasPicture = new Map(list.drawn);
const standings = new Map(list.ranking.map(([index, score], rank) => [index, { score, rank }]));
const gallery = { query: null, matches: [], page: 1 };

const pathOf = (index) => list.paths[index] || `sample ${index}`;
const nameOf = (index) => pathOf(index).split(/[\\/]/).at(-1);
const splitOf = (index) => list.splits.findLast(([first]) => first <= index)?.[1] ?? "";
const scoreOf = (index) => standings.has(index) && `${list.headline} ${standings.get(index).score}`;

/** For each order, what its samples are sorted by before their numbers. */
const orders = {
  "": (index) => 2 * gravityOf(index) + !hasPicture.has(index),
  drawn: (index) => gravityOf(index) + 3 * !hasPicture.has(index),
  number: () => 0,
  score: (index) => standings.get(index)?.rank ?? standings.size,
};

/** A sample's first code is its gravest. */
function gravityOf(index) {
  return { error: 0, warning: 1 }[list.rules[list.codes[index][0]]?.severity] ?? 2;
}

function sorted(indices, order) {
  const keys = Int32Array.from(list.paths, (_, index) => orders[order](index));
  return indices.sort((a, b) => keys[a] - keys[b]);
}

/** Whether a sample has a word in its path, split, classes or codes, or as its number. */
function testOfWord(word) {
  const has = (text) => text.toLowerCase().includes(word);
  const number = /^\d[\d,]*$/.test(word) && Number(word.replaceAll(",", ""));
  const inClass = report.classes.map(({ name }) => has(name));
  const inCode = list.rules.map(({ code }) => has(code));
  return (index) =>
    index === number ||
    has(list.paths[index]) ||
    has(splitOf(index)) ||
    list.labels[index].some((label) => inClass[label - 1]) ||
    list.codes[index].some((code) => inCode[code]);
}

function testOfFinding(finding) {
  if (finding === "any") return (index) => list.codes[index].length > 0;
  if (finding === "none") return (index) => list.codes[index].length === 0;
  const number = list.rules.findIndex(({ code }) => code === finding);
  return (index) => list.codes[index].includes(number);
}

function testOfClass(wanted) {
  const label = report.classes.findIndex(({ name }) => name === wanted) + 1;
  return (index) => list.labels[index].includes(label);
}

function matching(filters) {
  const tests = filters.search.toLowerCase().split(/\s+/).filter(Boolean).map(testOfWord);
  if (filters.class) tests.unshift(testOfClass(filters.class));
  if (filters.finding) tests.unshift(testOfFinding(filters.finding));
  const found = [...list.paths.keys()].filter((index) => tests.every((test) => test(index)));
  return sorted(found, filters.order);
}

function card(index, position) {
  const loading = position < EAGER_PICTURES ? "eager" : "lazy";
  const isDrawn = hasPicture.has(index);
  const facts = [scoreOf(index), splitOf(index), `sample ${count(index)}`, !isDrawn && "not drawn"];
  const classes = list.labels[index].map((label) => classAt(label).name).join(", ");
  const thumbnail = hasPicture.get(index)
    ? element("img", { loading, alt: "", src: `samples/${index}-small.jpg` })
    : isDrawn && element("span", { className: "blank muted" }, "Nothing to show");
  return element(
    "a",
    { className: isDrawn ? "card" : "card undrawn", href: `#sample-${index}` },
    thumbnail,
    element(
      "div",
      { className: "caption" },
      element("p", { className: "name", title: pathOf(index) }, (isDrawn ? nameOf : pathOf)(index)),
      muted("p", facts.filter(Boolean).join(" · ")),
      element("p", { className: "muted clipped", title: classes }, classes),
    ),
    element(
      "span",
      { className: "badges" },
      ...list.codes[index].map((at) => badge(list.rules[at])),
    ),
  );
}

/** A value that no control offers is dropped, so that the controls and the cards agree. */
function showGallery() {
  if (gallery.query === location.search) return;
  gallery.query = location.search;
  const query = new URLSearchParams(location.search);
  for (const control of $("filters").elements) {
    control.value = query.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  const matches = matching(Object.fromEntries(new FormData($("filters"))));
  const pages = Math.ceil(matches.length / PAGE_SIZE);
  const page = clamped(parseInt(query.get("page")) || 1, 1, pages);
  Object.assign(gallery, { matches, page });

  const part = matches.length < list.paths.length ? `${count(matches.length)} of ` : "";
  const drawn = matches.filter((index) => hasPicture.has(index)).length;
  $("matches").textContent = `${part}${plural(list.paths.length, "sample")}, ${count(drawn)} drawn`;
  $("cards").replaceChildren(...matches.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(card));
  $("pages").hidden = pages < 2;
  $("page-number").textContent = `Page ${count(page)} of ${count(pages)}`;
  allow($("previous-page"), page > 1);
  allow($("next-page"), page < pages);
}

/** Write the controls and a page into the address, as a new step of the history or over the last. */
function goToPage(page, method = "pushState") {
  const stated = [...new FormData($("filters")), ["page", page > 1 ? page : ""]];
  const search = new URLSearchParams(stated.filter(([, value]) => value));
  history[method](null, "", Object.assign(new URL(location), { search, hash: "gallery" }));
  showGallery();
}

/** The card of a sample that the filters leave, on whichever page it is. */
function turnToCard(index) {
  const page = Math.floor(gallery.matches.indexOf(index) / PAGE_SIZE) + 1;
  if (page && page !== gallery.page) goToPage(page, "replaceState");
  return $("cards").querySelector(`[href="#sample-${index}"]`);
}

$("filters").onsubmit = (event) => event.preventDefault();
$("filters").oninput = ({ target }) => {
  const isTypingOn = target === $("search") && new URLSearchParams(location.search).has("search");
  goToPage(1, isTypingOn ? "replaceState" : "pushState");
};
for (const [button, step] of [
  [$("previous-page"), -1],
  [$("next-page"), 1],
]) {
  button.onclick = () => {
    if (button.getAttribute("aria-disabled") === "true") return;
    goToPage(gallery.page + step);
    $("cards").firstChild.focus({ preventScroll: true });
    $("gallery").scrollIntoView();
  };
}
// A link to a filter would load the whole page again.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="?"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  showGallery();
  $("cards").firstChild?.focus({ preventScroll: true });
  $("gallery").scrollIntoView();
});
addEventListener("popstate", showGallery);
showGallery();
