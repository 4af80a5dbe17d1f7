// A square board in SVG, for mouse, touch and keyboard. A cell is one unit wide. `look` holds what
// is specific to the game: see games/index.js.

import { svg } from "../dom.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FINGER_PIXELS = 36, LEAST_LABEL_PIXELS = 11;
const LABEL_FONT = 0.26; // in cells

// `onPick` is called with a cell, and with whether a finger may have missed the cell that was
// meant. `onDrop` is called with a dragged piece's cell, and with the cell that the piece is
// dropped on. The second is null when the drag starts or is cancelled.
export function makeBoard(look, size, isFlipped, { onPick, mayDrag, onDrop }) {
  const margin = 0.045 * size;
  const range = [...Array(size).keys()];
  const nameAt = (x, y) => (isFlipped ? look.cell(size - 1 - x, size - 1 - y) : look.cell(x, y));
  const cells = new Map();
  const [overlay, carried] = [0, 1].map(() => svg("g", { class: "overlay", "aria-hidden": "true" }));
  const cellPixels = () => element.getBoundingClientRect().width / (size + 2 * margin);

  function moveFocus(x, y) {
    if (Math.min(x, y) < 0 || Math.max(x, y) >= size) return;
    cells.get(nameAt(x, y)).element.focus();
  }

  let pressed = null; // where a pointer went down, and the piece that it may drag

  function press(event, name) {
    pressed = { event, name, isDragging: false };
    if (look.drags && mayDrag(name)) event.currentTarget.setPointerCapture(event.pointerId);
  }

  function drag(event) {
    const cell = cells.get(pressed?.name);
    if (!cell?.element.hasPointerCapture(event.pointerId) || !look.drags || !mayDrag(pressed.name)) return;
    const [dx, dy] = [event.clientX - pressed.event.clientX, event.clientY - pressed.event.clientY].map((pixels) => pixels / cellPixels());
    if (!pressed.isDragging && Math.hypot(dx, dy) < 0.3) return;
    if (!pressed.isDragging) {
      pressed.isDragging = true;
      carried.replaceChildren(cell.content.cloneNode(true));
      cell.content.classList.add("lifted");
      onDrop(pressed.name, null);
    }
    carried.setAttribute("transform", `translate(${cell.x + dx} ${cell.y + dy})`);
  }

  function release(event) {
    if (!pressed?.isDragging) return;
    carried.replaceChildren();
    cells.get(pressed.name).content.classList.remove("lifted");
    const target = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-cell]");
    onDrop(pressed.name, event.type === "pointerup" ? target?.dataset.cell : null);
  }

  function click(event, name) {
    const was = pressed, isTouch = was?.event.pointerType === "touch";
    pressed = null;
    // Ignore the second click of a double click, which would act on the position after the first.
    if (was?.isDragging || (event.detail > 1 && !isTouch)) return;
    onPick(name, isTouch && cellPixels() < FINGER_PIXELS);
  }

  function makeCell(x, y) {
    const name = nameAt(x, y);
    const isStart = x === size >> 1 && y === size >> 1;
    const content = svg("g");
    const element = svg("g", {
      role: "gridcell",
      "data-cell": name,
      "data-start": isStart,
      tabindex: isStart ? 0 : -1,
      transform: `translate(${x + 0.5} ${y + 0.5})`,
      onpointerdown: (event) => press(event, name),
      onclick: (event) => click(event, name),
      onfocus: () => cells.forEach((cell) => (cell.element.tabIndex = cell.element === element ? 0 : -1)),
      onkeydown: (event) => {
        if (event.key in STEPS) moveFocus(x + STEPS[event.key][0], y + STEPS[event.key][1]);
        else if (event.key === "Enter" || event.key === " ") event.repeat || onPick(name);
        else return;
        event.preventDefault();
      },
    }, svg("rect", { class: "area", x: -0.5, y: -0.5, width: 1, height: 1 }), content,
       svg("rect", { class: "ring", x: -0.46, y: -0.46, width: 0.92, height: 0.92, rx: 0.1 }));
    cells.set(name, { element, content, x: x + 0.5, y: y + 0.5 });
    return element;
  }

  const coordinates = range.flatMap((n) => [
    svg("text", { x: n + 0.5, y: size + margin / 2, dy: ".33em" }, nameAt(n, 0)[0]),
    svg("text", { x: -margin / 2, y: n + 0.5, dy: ".35em" }, nameAt(0, n).slice(1)),
  ]);
  const whole = size + 2 * margin;
  const element = svg("svg", { class: `board ${look.style}`, viewBox: `${-margin} ${-margin} ${whole} ${whole}`, "data-repeats": true,
    onpointermove: drag, onpointerup: release, onpointercancel: release },
    svg("g", { class: "coordinates", "font-size": 0.55 * margin, "aria-hidden": "true" }, coordinates),
    look.background(size),
    svg("g", { role: "grid", "aria-label": "Board" },
      range.map((y) => svg("g", { role: "row" }, range.map((x) => makeCell(x, y))))),
    overlay, carried);

  // Draws each candidate move as a label. A move from one cell to another also gets a line. A label
  // that would cover a better move's moves aside, and keeps a thin line to its cell.
  function candidateMarks(candidates) {
    const scale = Math.max(Math.min(1.15, size / 8), LEAST_LABEL_PIXELS / (LABEL_FONT * (cellPixels() || Infinity))), placed = [];
    return candidates.map(([move, note, written], rank) => {
      const [to, from] = look.cellsOf(move).map((name) => cells.get(name)).reverse();
      const text = from ? `${written} ${note}` : note, [width, height] = [0.16 * text.length + 0.2, 0.36];
      const half = (scale * width) / 2, x = Math.max(half - margin, Math.min(size + margin - half, to.x));
      const isFree = (y) => placed.every((other) => Math.abs(other.x - x) >= other.half + half || Math.abs(other.y - y) >= scale * height);
      let y = to.y + 0.12 + (scale * height) / 2; // under the middle of the stone, at any size
      while (!isFree(y)) y += Math.sign(size / 2 - to.y || 1) * 0.05;
      placed.push({ x, y, half });
      return svg("g", { class: `candidate ${rank ? "" : "best"}` },
        from && svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
        Math.abs(y - to.y) > 0.5 && svg("path", { class: "leader", d: `M${x} ${y}L${to.x} ${to.y}m-.1 0a.1 .1 0 1 0 .2 0a.1 .1 0 1 0 -.2 0` }),
        svg("g", { transform: `translate(${x} ${y}) scale(${scale})` },
          svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 0.12 }), svg("text", { dy: ".36em", "font-size": LABEL_FONT }, text)));
    });
  }

  // `marks` maps each CSS class to the cells that have it.
  function draw(pieces, marks, candidates) {
    for (const [name, cell] of cells) {
      const classes = Object.keys(marks).filter((mark) => marks[mark].includes(name));
      const state = `${pieces[name]} ${classes}`;
      if (state === cell.state) continue;
      cell.state = state;
      cell.element.setAttribute("class", classes.join(" "));
      const told = classes.filter((mark) => mark !== "open");
      cell.element.ariaLabel = [name, pieces[name] ? look.describe(pieces[name]) : "empty", ...told].join(", ");
      const isDotted = classes.includes("target") || classes.includes("last");
      cell.content.replaceChildren(
        ...[pieces[name] && look.piece(pieces[name]), isDotted && svg("circle", { class: "dot", r: 0.13 })].filter(Boolean));
    }
    const ends = [marks.winning[0], marks.winning.at(-1)].map((name) => cells.get(name));
    const line = marks.winning.length > 1 &&
      svg("line", { class: "winning-line", x1: ends[0].x, y1: ends[0].y, x2: ends[1].x, y2: ends[1].y });
    overlay.replaceChildren(...[line, ...candidateMarks(candidates).reverse()].filter(Boolean));
  }

  return { element, draw };
}
