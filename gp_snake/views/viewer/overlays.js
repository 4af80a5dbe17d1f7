// Overlays that draw what some sensors refer to: the blocks, the streets, a path or the cycle. Each
// overlay has a `title` and an `element`. One that changes as the game goes on also has a `show`,
// which is called with each position.

import { svg } from "./dom.js";
import { HEADINGS, TURNS, stepFrom } from "./game.js";

const upTo = (end, step = 1) => Array.from({ length: Math.ceil(end / step) }, (_, place) => place * step);

const arrow = (x, y, dx, dy) => `M${x - 0.1 * dx - 0.14 * dy} ${y - 0.1 * dy - 0.14 * dx}L${x + 0.1 * dx} ${y + 0.1 * dy}L${x - 0.1 * dx + 0.14 * dy} ${y - 0.1 * dy + 0.14 * dx}`;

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

// The steps from cell to cell that this game takes again and again. If none is ever taken in both
// directions, the program keeps to one-way lanes, and the overlay is shown from the start.
function lanesOverlay(game) {
  const counts = new Map();
  let [cell, heading] = [game.body[0], game.heading];
  for (const move of game.moves) {
    heading = (heading + TURNS[move]) % 4;
    const key = `${cell},${heading}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    cell = stepFrom(cell, heading);
  }
  const isUsual = (key) => counts.get(key) > 1;
  const steps = [...counts.keys()].filter(isUsual).map((key) => key.split(",").map(Number));
  const isOneWay = steps.every(([x, y, way]) => !isUsual(`${stepFrom([x, y], way)},${(way + 2) % 4}`));
  const strokes = steps.map(([x, y, way]) => {
    const [dx, dy] = HEADINGS[way];
    return `M${x + 0.5} ${y + 0.5}l${dx} ${dy}${arrow(x + 0.5 + dx / 2, y + 0.5 + dy / 2, dx, dy)}`;
  });
  const isShown = isOneWay && steps.length > game.width * game.height / 2 && !game.paths && !game.cycle;
  return { title: "Lanes that it uses", element: svg("path", { class: "lanes", d: strokes.join("") }), isShown };
}

const cycleOverlay = ({ cycle }) =>
  ({ title: "Cycle", element: svg("polygon", { class: "cycle", points: cycle.join(" "), transform: "translate(.5 .5)" }), isShown: true });

export const overlaysOf = (game) => [
  lanesOverlay(game),
  blocksOverlay(game),
  ...(game.paths ? [streetsOverlay(game)] : []),
  ...Object.entries(game.paths ?? {}).filter(([, listed]) => Object.keys(listed).length).map((entry) => pathOverlay(...entry)),
  ...(game.cycle ? [cycleOverlay(game)] : []),
];
