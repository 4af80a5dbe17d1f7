// A table of one program's scores on boards of many sizes. It reveals a program that has learnt
// only one board.

import { html } from "../dom.js";
import { count } from "../viewer/viewer.js";
import { table } from "./parts.js";

function cellsOf({ side, starvation, result, trouble }) {
  const board = `${side} x ${side}`;
  if (trouble) return [board, html("span", { class: "untried" }, trouble)];
  const share = result.mean_length / side ** 2;
  const bar = html("span", { class: "share" }, html("meter", { value: share, "aria-label": "Share of the board" }), `${Math.round(100 * share)}%`);
  return [board, bar, result.mean_length.toFixed(2), `${result.endings.won} of ${result.games}`, count(starvation)];
}

export function sizesTable(rows) {
  const element = table([["Board", "Covered", "Mean length", "Games won", "Starves after"], ...rows.map(cellsOf)]);
  for (const note of element.querySelectorAll(".untried")) note.parentElement.colSpan = 4;
  return [html("h2", {}, "On other boards"), element,
    html("small", {}, "Empty boards, with the time to starve in the same ratio to the cells. A slow program plays fewer games.")];
}
