import { svg } from "../../dom.js";

const NAMES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };

export const chess = {
  style: "chess",
  sides: ["White", "Black"],
  flips: true,
  drags: true,
  numbersPairs: true,
  cell: (x, y) => `${"abcdefgh"[x]}${8 - y}`,
  cellsOf: (move) => [move.slice(0, 2), move.slice(2, 4)],
  variant: (move) => NAMES[move[4]],
  background: () => svg("g", {}, [...Array(64).keys()].map((n) =>
    svg("rect", { class: (n + (n >> 3)) % 2 ? "dark" : "light", x: n % 8, y: n >> 3, width: 1, height: 1 }))),
  piece: (letter) => svg("image", { href: `api/chess-pieces/${letter}`, x: -0.47, y: -0.47, width: 0.94, height: 0.94 }),
  describe: (letter) => `${letter in NAMES ? "black" : "white"} ${NAMES[letter.toLowerCase()]}`,
};
