// What the scripts share.
// A page opened from disk can load neither modules nor JSON, so these are plain scripts.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const clamped = (value, least, most) => Math.max(Math.min(value, most), least);
const classAt = (label) => report.classes[label - 1];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A new element. Strings among its children become text, never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const muted = (tag, ...children) => element(tag, { className: "muted" }, ...children);
const swatch = (colour) => element("span", { className: "swatch", style: `background: ${colour}` });
const badge = ({ code, severity }) => element("span", { className: `badge ${severity}` }, code);

/** Messages put code in backticks. */
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** Unlike `disabled`, this lets a button keep the focus. */
const allow = (button, isAllowed) => button.setAttribute("aria-disabled", !isAllowed);

let received;

/** Each script in `samples/` calls this with its data, just before its `load` event. */
function receive(data) {
  received = data;
}

function load(name) {
  const script = element("script", { src: `samples/${name}.js` });
  return new Promise((resolve, reject) => {
    script.onload = () => resolve(received);
    script.onerror = () => reject(new Error(`\`samples/${name}.js\` is missing from this report.`));
    document.head.append(script);
  }).finally(() => script.remove());
}
