// Curves over generations or cost, one panel at a time. The chart is drawn at its size in pixels and never
// scaled, so its text never shrinks.

import { button, html, svg } from "../dom.js";
import { whenChanged } from "./parts.js";

const LEFT = 46, RIGHT = 30, TOP = 8, BOTTOM = 40;
const COLOURS = 8, DASHES = ["none", "7 4", "2 3"];
const COLOUR_OF_ROLE = { best: 0, mean: 1, validation: 2, column: 6 }; // as in fitness.png

// Returns round numbers from `start` to `end`, with at most `most` steps between them.
export function ticks(start, end, most, leastStep = 0) {
  const span = end - start, power = 10 ** Math.floor(Math.log10(span / most));
  const step = Math.max(leastStep, power * ([1, 2, 5].find((each) => each * power * most >= span) ?? 10));
  const first = Math.ceil(start / step), length = Math.floor(end / step) - first + 1;
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(6)));
}

export const tickLabel = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

// Returns the y axis: its `ticks`, their `label`, and `shareOf`, which takes a value to its height from 0 to 1.
function yAxis({ scale, series }, mostTicks) {
  if (scale?.logarithmic_from) {
    // If the axis begins at 0, that stands one power of ten below the least other value.
    const [bottom, top] = [Math.log10(scale.logarithmic_from) - !scale.low, Math.log10(scale.high)];
    const powers = ticks(Math.log10(scale.logarithmic_from), top, mostTicks, 1).map((power) => 10 ** power);
    return { ticks: scale.low ? powers : [0, ...powers], shareOf: (value) => (value ? (Math.log10(value) - bottom) / (top - bottom) : 0),
      label: (value) => (value && Math.abs(Math.log10(value)) > 3 ? value.toExponential(0) : tickLabel(value)) };
  }
  const lines = series.flatMap(({ y, band }) => band ?? [y]);
  const bottom = scale?.low ?? 1.06 * Math.min(0, ...lines.map((y) => Math.min(...y)));
  const top = scale?.high ?? (1.06 * Math.max(0, ...lines.map((y) => Math.max(...y))) || Number(!bottom));
  return { ticks: ticks(bottom, top, mostTicks), shareOf: (value) => (value - bottom) / (top - bottom), label: tickLabel };
}

const styleOf = (place) => ({ class: `curve colour-${place % COLOURS}`, "stroke-dasharray": DASHES[Math.floor(place / COLOURS) % 3] });

// `onPick` is called with the generation at which the user releases the pointer. If `labels` is
// given, a curve's colour comes from its name's index in `labels`, and so is the same in every
// panel. Otherwise it comes from the curve's role.
export function chart(signal, { onPick = null, labels = null } = {}) {
  const styleFor = ({ name, role }) => styleOf(labels?.includes(name) ? labels.indexOf(name) : COLOUR_OF_ROLE[role]);
  const tabs = html("div", { class: "tabs" }), legend = html("ul", { class: "legend" });
  const picture = svg("svg", { class: onPick ? "chart picks" : "chart", role: "img" });
  const marker = svg("line", { class: "marker" });
  let panels = [], chosen = 0, marked = null, end = 1, xOf = () => 0;

  function moveMarker(generation) {
    marker.setAttribute("visibility", generation === null ? "hidden" : "visible");
    for (const name of ["x1", "x2"]) marker.setAttribute(name, xOf(generation ?? 0));
  }

  const mark = (generation) => moveMarker((marked = generation));

  const showFrame = whenChanged(({ titles, entries, note }) => {
    const choose = (place) => {
      chosen = place;
      draw();
      tabs.children[place].focus();
    };
    tabs.replaceChildren(...titles.map((title, place) => button(title, () => choose(place), { "aria-pressed": String(place === chosen) })));
    legend.replaceChildren(...entries.map((entry) =>
      html("li", {}, svg("svg", { width: 22, height: 8 }, svg("path", { d: "M0 4h22", ...styleFor(entry) })), entry.name)), note && html("li", { class: "key" }, note));
  });

  function draw() {
    if (chosen >= panels.length) chosen = 0;
    const { width, height } = picture.getBoundingClientRect(), series = panels[chosen]?.series;
    if (!series || !width) return;
    showFrame({ titles: panels.map(({ title }) => title), entries: series.map(({ name, role }) => ({ name, role })), note: panels[chosen].note, chosen });
    end = Math.max(1, ...series.map(({ x }) => x.at(-1)));
    const axis = yAxis(panels[chosen], height / 28), base = height - BOTTOM;
    const yOf = (value) => base - axis.shareOf(value) * (base - TOP);
    xOf = (generation) => LEFT + (generation / end) * (width - LEFT - RIGHT);
    // A value far off the scale is drawn just outside the picture, where it is cut off.
    const path = (x, y) => x.flatMap((at, place) => (y[place] === null ? [] : `${xOf(at).toFixed(1)} ${Math.max(-height, Math.min(2 * height, yOf(y[place]))).toFixed(1)}`));
    const bands = series.map(({ x, band, ...entry }) => band &&
      svg("path", { class: styleFor(entry).class.replace("curve", "band"), d: `M${[...path(x, band[0]), ...path(x, band[1]).reverse()].join("L") || "0 0"}z` }));
    const lines = series.map(({ x, y, ...entry }) => svg("path", { d: `M${path(x, y).join("L") || "0 0"}h0`, ...styleFor(entry) }));
    picture.setAttribute("aria-label", `${panels[chosen].title}, against ${panels[chosen].x_title.toLowerCase()}`);
    marker.setAttribute("y1", TOP);
    marker.setAttribute("y2", base);
    picture.replaceChildren(
      ...axis.ticks.flatMap((value) => [
        svg("path", { class: "rule", d: `M${LEFT} ${yOf(value)}H${width - RIGHT}` }),
        svg("text", { x: LEFT - 6, y: yOf(value) + 4, "text-anchor": "end" }, axis.label(value))]),
      ...ticks(0, end, width / 90, 1).map((value) => svg("text", { x: xOf(value), y: base + 18, "text-anchor": "middle" }, tickLabel(value))),
      svg("text", { x: xOf(end / 2), y: height - 5, "text-anchor": "middle" }, panels[chosen].x_title),
      svg("svg", { width, height: base + 1 }, bands, lines),
      marker);
    mark(marked);
  }

  function pick(event) {
    if (event.type === "pointerdown") picture.setPointerCapture(event.pointerId);
    if (!picture.hasPointerCapture(event.pointerId)) return;
    const share = (event.clientX - picture.getBoundingClientRect().left - LEFT) / (xOf(end) - LEFT);
    const generation = Math.round(end * Math.max(0, Math.min(1, share)));
    if (event.type === "pointerup") onPick(generation);
    else moveMarker(generation);
  }

  picture.addEventListener("pointercancel", () => moveMarker(marked)); // a finger is scrolling the page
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
