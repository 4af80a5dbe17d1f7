// Curves over generations, one panel at a time. It is drawn in pixels, so text never shrinks.

import { button, html, svg } from "../dom.js";
import { count } from "../viewer/viewer.js";
import { whenChanged } from "./parts.js";

const LEFT = 46, RIGHT = 22, TOP = 8, BOTTOM = 24;
const COLOURS = 8, DASHES = ["none", "7 4", "2 3"];

// Round numbers from 0 that do not pass `end`.
function ticks(end, most, least = 0) {
  const power = 10 ** Math.floor(Math.log10(end / most));
  const step = Math.max(least, power * [1, 2, 5, 10].find((each) => each * power * most >= end));
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, place) => Number((place * step).toPrecision(6)));
}

const styleOf = (place) => ({ class: `curve colour-${place % COLOURS}`, "stroke-dasharray": DASHES[Math.floor(place / COLOURS) % 3] });

// `onPick` gets a generation while the user drags, and is told when the choice is final.
export function chart(signal, onPick = null) {
  const tabs = html("div", { class: "tabs" }), legend = html("ul", { class: "legend" });
  const picture = svg("svg", { class: onPick ? "chart picks" : "chart", role: "img", "aria-label": "Curves by generation" });
  const marker = svg("line", { class: "marker" });
  let panels = [], chosen = 0, marked = null, end = 1, xOf = () => 0;

  function mark(generation) {
    marked = generation;
    marker.setAttribute("visibility", marked === null ? "hidden" : "visible");
    for (const name of ["x1", "x2"]) marker.setAttribute(name, xOf(marked ?? 0));
  }

  const showFrame = whenChanged(({ titles, names }) => {
    const choose = (place) => {
      chosen = place;
      draw();
      tabs.children[place].focus();
    };
    tabs.replaceChildren(...titles.map((title, place) => button(title, () => choose(place), { "aria-pressed": String(place === chosen) })));
    legend.replaceChildren(...names.map((name, place) =>
      html("li", {}, svg("svg", { width: 22, height: 8 }, svg("path", { d: "M0 4h22", ...styleOf(place) })), name)));
  });

  function draw() {
    const { width, height } = picture.getBoundingClientRect(), series = panels[chosen]?.series;
    if (!series || !width) return;
    showFrame({ titles: panels.map(({ title }) => title), names: series.map(({ name }) => name), chosen });
    end = Math.max(1, ...series.map(({ x }) => x.at(-1)));
    const top = 1.06 * Math.max(...series.map(({ y }) => Math.max(...y))) || 1, base = height - BOTTOM;
    const yOf = (value) => base - (value / top) * (base - TOP);
    xOf = (generation) => LEFT + (generation / end) * (width - LEFT - RIGHT);
    const path = ({ x, y }) => x.flatMap((at, place) => (y[place] === null ? [] : `${xOf(at).toFixed(1)} ${yOf(y[place]).toFixed(1)}`));
    marker.setAttribute("y1", TOP);
    marker.setAttribute("y2", base);
    picture.replaceChildren(
      ...ticks(top, height / 28).flatMap((value) => [
        svg("path", { class: "rule", d: `M${LEFT} ${yOf(value)}H${width - RIGHT}` }),
        svg("text", { x: LEFT - 6, y: yOf(value) + 4, "text-anchor": "end" }, count(value))]),
      ...ticks(end, width / 90, 1).map((value) => svg("text", { x: xOf(value), y: height - 6, "text-anchor": "middle" }, count(value))),
      ...series.map((each, place) => svg("path", { d: `M${path(each).join("L") || "0 0"}h0`, ...styleOf(place) })),
      marker);
    mark(marked);
  }

  function pick(event) {
    if (event.type === "pointerdown") picture.setPointerCapture(event.pointerId);
    if (!picture.hasPointerCapture(event.pointerId)) return;
    const share = (event.clientX - picture.getBoundingClientRect().left - LEFT) / (xOf(end) - LEFT);
    onPick(Math.round(end * Math.max(0, Math.min(1, share))), event.type === "pointerup");
  }

  for (const type of onPick ? ["pointerdown", "pointermove", "pointerup"] : []) picture.addEventListener(type, pick);
  const resizing = new ResizeObserver(draw);
  const element = html("div", { class: "curves" }, html("div", { class: "spread" }, tabs, legend), picture);
  resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());
  return {
    element,
    mark,
    show: whenChanged((given) => {
      panels = given;
      element.hidden = !panels.length;
      draw();
    }),
  };
}
