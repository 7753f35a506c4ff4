// The tables that sort, and the confusion matrix.
"use strict";

function sortBy(heading) {
  const table = heading.closest("table");
  const [column, isText] = [heading.cellIndex, heading.matches(".name")];
  const firstOrder = isText ? "ascending" : "descending";
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[heading.getAttribute("aria-sort")] ?? firstOrder;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const names = new Intl.Collator(undefined, { numeric: true });
  const compare = (first, second) => {
    if (isText) return sign * names.compare(first.textContent, second.textContent);
    const [a, b] = [first.dataset.value, second.dataset.value];
    return a === undefined || b === undefined ? !a - !b : sign * (a - b); // Undefined goes last.
  };
  const rows = [...table.tBodies[0].rows];
  table.tBodies[0].append(...rows.sort((a, b) => compare(a.cells[column], b.cells[column])));
}

/** The matrix is one stop for Tab. Inside it, the arrow keys move from cell to cell. */
function exploreMatrix(matrix) {
  const cells = [...matrix.querySelectorAll("td")];
  const stopAt = (stop) => cells.forEach((cell) => (cell.tabIndex = cell === stop ? 0 : -1));
  const readOut = ({ target }) => {
    if (!target.matches("td")) return;
    const [truth, predicted] = [
      target.parentElement.cells[0],
      matrix.rows[0].cells[target.cellIndex],
    ];
    const amount = `${plural(Number(target.dataset.pixels), "pixel")}, ${target.dataset.share}`;
    $("matrix-cell").textContent =
      `${truth.title} taken for ${predicted.title}: ${amount} of the row`;
  };
  // Not `pointerover`: that also fires when the keys scroll a cell under a resting pointer.
  matrix.addEventListener("pointermove", readOut);
  matrix.addEventListener("focusin", readOut);
  matrix.addEventListener("focusin", ({ target }) => stopAt(target));
  matrix.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [[across, down], { parentElement, cellIndex }] = [ARROWS[event.key], event.target];
    matrix.rows[parentElement.rowIndex + down]?.cells[cellIndex + across]?.focus();
  });
  stopAt(cells[0]);
}

for (const button of document.querySelectorAll("th button")) {
  button.onclick = () => sortBy(button.parentElement);
}
if ($("matrix")) exploreMatrix($("matrix"));
