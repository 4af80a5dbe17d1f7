import { svg } from "../../dom.js";

const rows = {
  cell: (x, y) => `${String.fromCharCode(97 + x)}${y + 1}`,
  cellsOf: (move) => [move],
};

function grid(count, first, from, to) {
  const lines = [...Array(count).keys()].map((n) => `M${first + n} ${from}V${to}M${from} ${first + n}H${to}`);
  return svg("path", { class: "lines", d: lines.join("") });
}

export const gomoku = {
  ...rows,
  style: "gomoku",
  sides: ["Black", "White"],
  background: (size) => grid(size, 0.5, 0.5, size - 0.5),
  piece: (letter) => svg("circle", { class: `stone ${letter}`, r: 0.44 }),
  describe: (letter) => (letter === "X" ? "black" : "white"),
};

export const tictactoe = {
  ...rows,
  style: "tictactoe",
  sides: ["X", "O"],
  background: (size) => grid(size - 1, 1, 0.05, size - 0.05),
  piece: (letter) => letter === "X"
    ? svg("path", { class: "sign X", d: "M-.24 -.24L.24 .24M-.24 .24L.24 -.24" })
    : svg("circle", { class: "sign O", r: 0.27 }),
  describe: (letter) => letter,
};
