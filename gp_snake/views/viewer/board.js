// The Snake board, with a mark wherever a sensor has looked.

import { svg } from "./dom.js";
import { HEADINGS, stepFrom } from "./game.js";

// The wall's thickness in cells. It leaves room to mark a sensor that looks into the wall.
const WALL = 0.7;

// Returns two opposite corners of the cells that a sensor looks at, or null if it looks at none.
function lookedAt({ looks, turn }, { snake: [head], heading }, { width, height }) {
  const way = looks === "compass" ? turn : (heading + turn) % 4;
  const [dx, dy] = HEADINGS[way], next = stepFrom(head, way);
  const edge = [dx > 0 ? width - 1 : dx < 0 ? 0 : head[0], dy > 0 ? height - 1 : dy < 0 ? 0 : head[1]];
  const isAtEdge = edge[0] === head[0] && edge[1] === head[1];
  switch (looks) {
    case "next": return [next, next];
    case "second": return [stepFrom(head, way, 2), stepFrom(head, way, 2)];
    case "skewed": return [[head[0] + dx, head[1] + dx], [head[0] + dx, head[1] + dx]];
    case "line": return isAtEdge ? null : [next, edge];
    case "side":
    case "compass":
      if (isAtEdge) return null;
      return dx ? [[next[0], 0], [edge[0], height - 1]] : [[0, next[1]], [width - 1, edge[1]]];
    default: return null;
  }
}

function markOf([[x0, y0], [x1, y1]], holds) {
  const [width, height] = [Math.abs(x1 - x0) + 1, Math.abs(y1 - y0) + 1];
  const kind = `${width * height === 1 ? "cell" : "region"} ${holds ? "holds" : "fails"}`;
  return svg("rect", { class: kind, x: Math.min(x0, x1), y: Math.min(y0, y1), width, height, rx: 0.15 });
}

export function snakeBoard(rules, label, overlays = []) {
  const { width, height } = rules;
  const lines = [
    ...Array.from({ length: width - 1 }, (_, x) => `M${x + 1} 0v${height}`),
    ...Array.from({ length: height - 1 }, (_, y) => `M0 ${y + 1}h${width}`),
  ];
  const walls = (rules.map ?? []).flatMap((row, y) =>
    [...row.matchAll(/#+/g)].map((run) => `M${run.index} ${y}h${run[0].length}v1h${-run[0].length}z`));
  const [regions, cells] = [svg("g", { class: "asked" }), svg("g", { class: "asked" })];
  const body = svg("polyline", { class: "body", transform: "translate(.5 .5)" });
  const food = svg("circle", { class: "food", r: 0.38 });
  const head = svg("g", { class: "head" },
    svg("circle", { r: 0.47 }), [-0.2, 0.2].map((cy) => svg("circle", { class: "eye", cx: -0.15, cy, r: 0.1 })));
  const viewBox = `${-WALL} ${-WALL} ${width + 2 * WALL} ${height + 2 * WALL}`;
  const element = svg("svg", { class: "snake-board", viewBox, role: "img", "aria-label": label },
    svg("rect", { class: "floor", width, height }), svg("path", { class: "grid", d: lines.join("") }),
    regions, svg("path", { class: "walls", d: walls.join("") }), overlays.map((each) => each.element), body, food, head, cells);

  // `asked` is a list of [sensor, answer] pairs.
  function show(position, asked = []) {
    const [x, y] = position.snake[0];
    body.setAttribute("points", position.snake.join(" "));
    head.setAttribute("transform", `translate(${x + 0.5} ${y + 0.5}) rotate(${90 * position.heading})`);
    food.setAttribute("visibility", position.food ? "visible" : "hidden");
    if (position.food) food.setAttribute("transform", `translate(${position.food.map((at) => at + 0.5)})`);
    for (const overlay of overlays) overlay.show?.(position);
    const marks = asked.flatMap(([sensor, holds]) => {
      const corners = lookedAt(sensor, position, rules);
      return corners ? [markOf(corners, holds)] : [];
    });
    regions.replaceChildren(...marks.filter((mark) => mark.matches(".region")));
    cells.replaceChildren(...marks.filter((mark) => mark.matches(".cell")));
  }
  return { element, show };
}
