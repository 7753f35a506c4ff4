// What the scripts share, the sortable tables and the gallery's filters.
// A page opened from disk can load neither modules nor JSON, so these are plain scripts.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en-US");

/** A new element. Strings among its children become text, never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function sortBy(heading) {
  const table = heading.closest("table");
  const column = heading.cellIndex;
  const firstOrder = column === 0 ? "ascending" : "descending";
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[heading.getAttribute("aria-sort")] ?? firstOrder;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const names = new Intl.Collator(undefined, { numeric: true });
  const compare = (first, second) => {
    if (column === 0) return sign * names.compare(first.textContent, second.textContent);
    const [a, b] = [first.dataset.value, second.dataset.value];
    return a === undefined || b === undefined ? !a - !b : sign * (a - b); // Undefined goes last.
  };
  const rows = [...table.tBodies[0].rows];
  table.tBodies[0].append(...rows.sort((a, b) => compare(a.cells[column], b.cells[column])));
}

const cards = [...document.querySelectorAll("#cards > a")];

function filterGallery() {
  const [label, code] = [$("class-filter").value, $("finding-filter").value];
  for (const card of cards) {
    const codes = card.dataset.codes ? ["any", ...card.dataset.codes.split(" ")] : ["none"];
    const hasClass = !label || card.dataset.classes.split(" ").includes(label);
    card.hidden = !hasClass || (code !== "" && !codes.includes(code));
  }
  const shown = cards.filter((card) => !card.hidden).length;
  $("matches").textContent = label || code ? `${count(shown)} of ${count(cards.length)} match` : "";
}

function showInGallery({ label = "", code = "" }) {
  $("class-filter").value = label;
  $("finding-filter").value = code;
  filterGallery();
}

document.addEventListener("click", ({ target }) => {
  const filter = target.closest("a[data-label], a[data-code]");
  if (filter) showInGallery(filter.dataset);
  if (target.matches("th button")) sortBy(target.parentElement);
});

if (cards.length) {
  $("gallery").addEventListener("change", filterGallery);
  filterGallery();
}
