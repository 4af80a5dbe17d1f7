// Small things that several screens show.

import { html } from "../dom.js";

const STATES = { starting: "Starting", running: "Running", stopping: "Stopping", finishing: "Choosing its champion", stopped: "Stopped", finished: "Finished" };

export const badge = (state) => html("span", { class: `badge ${state}` }, STATES[state]);

export const link = (text, href, attributes = {}) => html("a", { class: "button", href, ...attributes }, text);

export const options = (names) => names.map((name) => html("option", { value: name }, name));

export const table = (rows, hasHeading = true) => html("div", { class: "scrolls", tabindex: 0 },
  html("table", {}, rows.map((row, place) =>
    html("tr", {}, row.map((cell) => html(hasHeading && !place ? "th" : "td", {}, cell))))));

// A table whose rows, on a phone, become blocks with each value beside its heading.
export const records = ([heading, ...rows]) => html("div", { class: `scrolls ${heading.length > 2 ? "records" : ""}`, tabindex: 0 },
  html("table", {}, html("tr", {}, heading.map((cell) => html("th", {}, cell))),
    rows.map((row) => html("tr", {}, row.map((cell, place) => html("td", { "data-heading": heading[place] }, cell))))));

export const waiting = () => html("p", { class: "waiting" }, "Playing… A long game takes some seconds, and so does compiling the engine the first time.");

// Shows a value and its interval, with as many digits as the terminal prints.
export const withInterval = (value, [low, high], sign = "") =>
  [html("b", {}, sign + value.toFixed(2)), ` (95% CI ${low.toFixed(2)} to ${high.toFixed(2)})`];

// Returns the next game's seed. A seed is text, since it may have more digits than a number keeps.
export const nextSeed = (seed) => (/^\d+$/.test(seed) ? String((BigInt(seed) + 1n) % 2n ** 64n) : "1");

// Wraps `draw` so that it runs only when its data has changed. Focus and selection then survive a
// refresh.
export function whenChanged(draw) {
  let shown;
  return (data) => {
    if (JSON.stringify(data) === shown) return;
    shown = JSON.stringify(data);
    draw(data);
  };
}
