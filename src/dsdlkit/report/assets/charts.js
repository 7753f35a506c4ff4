// The charts. Each is drawn into the element of its name, where the page has one.
"use strict";

const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** Plotly reads some HTML in labels, and `$x$` as a formula, so a name has its markup escaped. */
const asText = (name) => name.replace(/[&<>$]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function shortened(name, length = innerWidth < 600 ? 12 : 20) {
  const letters = [...name];
  return asText(letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : name);
}

/** An axis of names. They are placed by number, since two may be the same once shortened. */
const namedAxis = (names) => ({
  tickvals: names.map((_, position) => position),
  ticktext: names.map((name) => shortened(name)),
  showgrid: false,
});

function plot(node, traces, { x = {}, y = {}, ...layout }) {
  const axis = ({ title, ...more }) => ({
    title: { text: title, standoff: 10 },
    automargin: true,
    fixedrange: true,
    zeroline: false,
    gridcolor: themed("line"),
    ticklabelstandoff: 4,
    ...more,
  });
  const look = {
    height: 320,
    margin: { t: 12, r: 12, b: 8, l: 8 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: themed("muted") },
    paper_bgcolor: themed("card"),
    plot_bgcolor: themed("card"),
    barcornerradius: 3,
    showlegend: false,
    xaxis: axis(x),
    yaxis: axis(y),
  };
  Plotly.react(node, traces, { ...look, ...layout }, { displayModeBar: false, responsive: true });
}

function classBars(node, { rows, unit }) {
  const bars = {
    type: "bar",
    orientation: "h",
    x: rows.map((row) => row.value),
    customdata: rows.map((row) => asText(row.name)),
    // A class may have the colour of the ground that it is drawn on.
    marker: { color: rows.map((row) => row.colour), line: { color: themed("muted"), width: 1 } },
    hovertemplate: `%{customdata}<br>%{x:,} ${unit}<extra></extra>`,
  };
  const y = { ...namedAxis(rows.map((row) => row.name)), range: [rows.length - 0.5, -0.5] };
  plot(node, [bars], {
    x: wholeNumbers(bars.x),
    y,
    height: Math.max(60 + 21 * rows.length, 240),
    bargap: 0.28,
  });
}

const wholeNumbers = (values) => (Math.max(...values) < 8 ? { dtick: 1 } : {});

function imageSizes(node, sizes) {
  const most = Math.max(...sizes.map((size) => size.images));
  const dots = {
    mode: "markers",
    x: sizes.map((size) => size.width),
    y: sizes.map((size) => size.height),
    customdata: sizes.map((size) => size.images),
    marker: {
      size: sizes.map((size) => 7 + 21 * Math.sqrt(size.images / most)),
      color: themed("accent"),
      opacity: 0.55,
    },
    hovertemplate: "%{x} × %{y}<br>images: %{customdata:,}<extra></extra>",
  };
  const upTo = (values) => [0, 1.15 * Math.max(...values)];
  plot(node, [dots], {
    x: { title: "width", range: upTo(dots.x) },
    y: { title: "height", range: upTo(dots.y) },
  });
}

function objectSizes(node, ranges) {
  const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 0 });
  const bars = {
    type: "bar",
    y: ranges.map((range) => range.instances),
    offset: 0.04,
    width: 0.92,
    customdata: ranges.map((range) => `${count(range.min_area)} to ${count(range.max_area)}`),
    marker: { color: themed("accent") },
    hovertemplate: "%{customdata} pixels<br>instances: %{y:,}<extra></extra>",
  };
  const bounds = [...ranges.map((range) => range.min_area), ranges.at(-1).max_area + 1];
  const every = Math.ceil((bounds.length * 44) / node.clientWidth);
  const labels = bounds.map((bound, index) => (index % every ? "" : brief.format(bound)));
  const x = { ...namedAxis(labels), title: "area in pixels", tickangle: 0 };
  plot(node, [bars], { x, y: { title: "instances", ...wholeNumbers(bars.y) } });
}

const precisionByRecall = {
  x: { title: "recall", range: [-0.02, 1.03] },
  y: { title: "precision", range: [-0.02, 1.04] },
  height: 440,
};

function curves(node, byClass) {
  const colours = [themed("accent"), themed("warning"), themed("valid")];
  const lines = Object.entries(byClass[$("curve-class").selectedIndex].lines).map(
    ([name, precision], index) => ({
      name,
      mode: "lines",
      x: precision.map((_, step) => step / (precision.length - 1)),
      y: precision,
      line: { color: colours[index % colours.length], width: 2.5 },
      hovertemplate: "precision %{y:.3f} at recall %{x:.2f}",
    }),
  );
  plot(node, lines, {
    ...precisionByRecall,
    showlegend: true,
    legend: { orientation: "h", y: 1.1 },
  });
}

function operatingPoints(node, rows) {
  const dots = {
    mode: "markers",
    x: rows.map((row) => row.recall),
    y: rows.map((row) => row.precision),
    customdata: rows.map((row) => asText(row.name)),
    marker: {
      color: rows.map((row) => row.colour),
      size: 14,
      line: { color: themed("muted"), width: 1 },
    },
    hovertemplate: "%{customdata}<br>precision %{y:.3f}, recall %{x:.3f}<extra></extra>",
  };
  plot(node, [dots], precisionByRecall);
}

const charts = {
  pixels: classBars,
  instances: classBars,
  images: classBars,
  image_sizes: imageSizes,
  object_sizes: objectSizes,
  curves,
  operating_points: operatingPoints,
};

function drawCharts() {
  for (const node of document.querySelectorAll("[data-chart]")) {
    charts[node.dataset.chart](node, report.charts[node.dataset.chart]);
  }
}

drawCharts();
$("curve-class")?.addEventListener("change", drawCharts);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
