// Overlays that draw what some sensors refer to: the blocks, the streets, a path or the cycle. Each
// overlay has a `title` and an `element`. One that changes as the game goes on also has a `show`,
// which is called with each position.

import { svg } from "./dom.js";
import { stepFrom } from "./game.js";

const upTo = (end, step = 1) => Array.from({ length: Math.ceil(end / step) }, (_, place) => place * step);

function blocksOverlay({ width, height, paths }) {
  const lines = [...upTo(width, 2).map((x) => `M${x} 0v${height}`), ...upTo(height, 2).map((y) => `M0 ${y}h${width}`)];
  const links = svg("path", { class: "links" });

  // Draws the tree that the streets' sensors use. Each block is linked to the block from which the
  // body first entered it.
  function show({ snake }) {
    const seen = new Set(), strokes = [];
    let before = null;
    for (const cell of snake.slice(0, -1).reverse()) {
      const middle = cell.map((at) => (at & ~1) + 1).join(" ");
      if (!seen.has(middle)) strokes.push(`M${before ?? middle}L${middle}`);
      seen.add((before = middle));
    }
    links.setAttribute("d", strokes.join(""));
  }
  const element = svg("g", { class: "blocks" }, svg("path", { d: lines.join("") }), links);
  return { title: paths ? "Blocks and their tree" : "Blocks of 2 x 2", element, show: paths ? show : null, isShown: Boolean(paths) };
}

// Even rows run west and odd rows east. Even columns run south and odd columns north.
function streetsOverlay({ width, height }) {
  const arrow = (x, y, dx, dy) => `M${x - 0.1 * dx - 0.14 * dy} ${y - 0.1 * dy - 0.14 * dx}L${x + 0.1 * dx} ${y + 0.1 * dy}L${x - 0.1 * dx + 0.14 * dy} ${y - 0.1 * dy + 0.14 * dx}`;
  const inRows = upTo(height).flatMap((y) => upTo(width, 2).map((x) => arrow(x + 1, y + 0.5, y % 2 ? 1 : -1, 0)));
  const inColumns = upTo(width).flatMap((x) => upTo(height, 2).map((y) => arrow(x + 0.5, y + 1, 0, x % 2 ? -1 : 1)));
  return { title: "Streets", element: svg("path", { class: "streets", d: [...inRows, ...inColumns].join("") }), isShown: true };
}

// `listed` maps a move's number to the path found at that move, as a text of headings. Until the
// next listed move, the snake walks along that path, and the remainder is drawn.
function pathOverlay(name, listed) {
  const starts = Object.keys(listed).map(Number);
  const element = svg("polyline", { class: name, transform: "translate(.5 .5)" });

  function show({ snake, move }) {
    const start = starts.findLast((each) => each <= move), cells = [snake[0]];
    for (const heading of listed[start]?.slice(move - start) ?? "") cells.push(stepFrom(cells.at(-1), Number(heading)));
    element.setAttribute("points", cells.length > 1 ? cells.join(" ") : "");
  }
  return { title: name[0].toUpperCase() + name.slice(1), element, show, isShown: true };
}

const cycleOverlay = ({ cycle }) =>
  ({ title: "Cycle", element: svg("polygon", { class: "cycle", points: cycle.join(" "), transform: "translate(.5 .5)" }), isShown: true });

export const overlaysOf = (game) => [
  blocksOverlay(game),
  ...(game.paths ? [streetsOverlay(game)] : []),
  ...Object.entries(game.paths ?? {}).filter(([, listed]) => Object.keys(listed).length).map((entry) => pathOverlay(...entry)),
  ...(game.cycle ? [cycleOverlay(game)] : []),
];
