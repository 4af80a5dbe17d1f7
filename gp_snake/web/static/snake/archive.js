// A run's archive: a heat map of a grid, or a scatter plot of a front. Picking a member calls `onPick`.

import { html, setText, svg } from "../dom.js";
import { tickLabel, ticks } from "./chart.js";
import { table, whenChanged } from "./parts.js";

const LEFT = 62, RIGHT = 16, TOP = 10, BOTTOM = 44, REACH_PIXELS = 24;
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const brief = (value) => tickLabel(Number(value.toPrecision(4)));

function colourOf(share) {
  const position = share * (VIRIDIS.length - 1), before = Math.min(Math.floor(position), VIRIDIS.length - 2);
  return `color-mix(in srgb, ${VIRIDIS[before]}, ${VIRIDIS[before + 1]} ${100 * (position - before)}%)`;
}

// Returns the range of an axis: the grid's own range, or else that of the values with a margin.
function rangeOf({ low, high }, values) {
  if (low !== undefined) return [low, high];
  const [least, most] = [Math.min(...values), Math.max(...values)], margin = (most - least) / 20 || 1;
  return [least - margin, most + margin];
}

function describe({ kind, axes, measure }, member) {
  const place = axes.map(({ title, low, high, bins }, axis) => {
    const value = axis ? member.y : member.x, edge = (bin) => brief(low + (bin * (high - low)) / bins);
    return title && `${title}: ${kind === "map" ? `${edge(value)} to ${edge(value + 1)}` : brief(value)}`;
  });
  return [`${measure} ${brief(member.score)}`, ...place].filter(Boolean).join(" · ");
}

// Returns the member that an arrow key leads to. On a front, the keys step through all members in
// order of x.
function neighbour({ kind, members }, from, [dx, dy]) {
  if (kind === "front") return members[members.indexOf(from) + dx + dy];
  const cost = ({ x, y }) => Math.abs(x - from.x) * (dx ? 1 : 3) + Math.abs(y - from.y) * (dy ? 1 : 3);
  const beyond = members.filter(({ x, y }) => (x - from.x) * dx + (y - from.y) * dy > 0);
  return beyond.sort((one, other) => cost(one) - cost(other))[0];
}

export function archivePanel(signal, onPick) {
  const picture = svg("svg", { class: "archive-plot", role: "application", tabindex: 0,
    "aria-label": "The archive. Arrow keys move between its programs, and Enter watches one.",
    onclick: (event) => pick(memberAt(event)), onpointermove: (event) => tell(memberAt(event)), onpointerleave: () => tell(null), onkeydown });
  const [heading, key, figures, note] = [html("h2"), html("div", { class: "key" }), html("div"), html("small", { class: "note" })];
  const caption = html("p", { class: "caption", role: "status" });
  const [cursor, ring] = ["cursor", "picked"].map((name) => svg("circle", { class: name, r: 9 }));
  const element = html("section", { class: "card archive", hidden: true }, heading, picture, key, html("div", {}, caption, note), figures);
  // `current` is the member under the pointer or the arrow keys. `pickedProgram` is being watched.
  let archive = null, current = null, pickedProgram = null, middleOf = () => [0, 0], reach = [0, 0];

  const memberWith = (program) => archive?.members.find((member) => member.program === program);

  // Returns the member whose square or point is under the pointer, or undefined.
  function memberAt({ clientX, clientY }) {
    const { left, top } = picture.getBoundingClientRect();
    const offset = (member) => [middleOf(member)[0] - clientX + left, middleOf(member)[1] - clientY + top];
    const within = archive.members.filter((member) => offset(member).every((pixels, axis) => Math.abs(pixels) <= reach[axis]));
    return within.sort((one, other) => Math.hypot(...offset(one)) - Math.hypot(...offset(other)))[0];
  }

  function tell(member) {
    current = member;
    const picked = memberWith(pickedProgram), described = member ?? picked;
    for (const [mark, at] of [[cursor, member], [ring, picked]]) {
      mark.setAttribute("visibility", at ? "visible" : "hidden");
      if (at) mark.setAttribute("transform", `translate(${middleOf(at)})`);
    }
    setText(caption, described ? describe(archive, described) : `Pick a ${archive.kind === "map" ? "cell" : "point"} to watch its program.`);
  }

  function pick(member) {
    if (!member) return setText(caption, `No program is there. Pick a ${archive.kind === "map" ? "coloured cell" : "point"}.`);
    current = member;
    onPick(member.program);
  }

  // Marks the member that is being watched, if any. Returns a heading for it.
  function mark(program) {
    const member = memberWith((pickedProgram = program));
    if (archive) tell(current);
    return member ? `From the archive: ${archive.measure} ${brief(member.score)}, ${archive.basis}` : "No longer shown in the archive";
  }

  function onkeydown(event) {
    const from = current ?? memberWith(pickedProgram);
    if (event.key in ARROWS) tell((from && neighbour(archive, from, ARROWS[event.key])) ?? from ?? archive.members[0]);
    else if (event.key === "Enter" && current) pick(current);
    else return;
    event.preventDefault();
  }

  function draw() {
    const { width, height } = picture.getBoundingClientRect();
    if (!archive || !width) return;
    const { kind, axes, members, sign } = archive, [plotWidth, plotHeight] = [width - LEFT - RIGHT, height - TOP - BOTTOM];
    // Scores that span powers of ten go by their logarithms: in a map's colours, and in a front's heights.
    const scaled = archive.is_logarithmic ? Math.log10 : Number, hasLogAxis = archive.is_logarithmic && kind === "front";
    const [xs, ys] = axes.map((axis, place) => rangeOf(axis, members.map(({ x, y }) => (place ? scaled(y) : x))));
    const xOf = (value) => LEFT + ((value - xs[0]) / (xs[1] - xs[0])) * plotWidth;
    const yOf = (value) => TOP + plotHeight - ((value - ys[0]) / (ys[1] - ys[0])) * plotHeight;
    const [cellWidth, cellHeight] = [plotWidth / axes[0].bins, plotHeight / axes[1].bins];
    reach = kind === "map" ? [cellWidth / 2, cellHeight / 2] : [REACH_PIXELS, REACH_PIXELS];
    middleOf = ({ x, y }) => (kind === "map" ? [LEFT + (x + 0.5) * cellWidth, TOP + plotHeight - (y + 0.5) * cellHeight] : [xOf(x), yOf(scaled(y))]);

    const merits = members.map(({ score }) => sign * score), [worst, best] = [sign * Math.min(...merits), sign * Math.max(...merits)];
    const marks = members.map((member) => {
      const [x, y] = middleOf(member);
      if (kind === "front") return svg("circle", { class: member.is_on_front ? "member" : "member behind", cx: x, cy: y, r: 4.5 });
      const cell = svg("rect", { class: "member", x: x - cellWidth / 2, y: y - cellHeight / 2, width: cellWidth, height: cellHeight });
      cell.style.fill = colourOf((scaled(member.score) - scaled(worst)) / (scaled(best) - scaled(worst) || 1));
      return cell;
    });
    const ramp = html("span", { class: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${VIRIDIS})`;
    const hollow = members.some((member) => !member.is_on_front) ? ["A hollow point is behind the front."] : [];
    key.replaceChildren(...(kind === "map" ? [`${archive.measure} ${brief(worst)}`, ramp, brief(best), archive.is_logarithmic ? " (log scale)" : ""] : hollow));

    const middle = { "text-anchor": "middle" };
    picture.replaceChildren(
      svg("rect", { class: `ground ${kind}`, x: LEFT, y: TOP, width: plotWidth, height: plotHeight }),
      ...ticks(...xs, plotWidth / 40, Number(kind === "front" && members.every(({ x }) => Number.isInteger(x)))).map((value) => svg("text", { x: xOf(value), y: height - BOTTOM + 16, ...middle }, tickLabel(value))),
      ...(axes[1].title ? ticks(...ys, plotHeight / 36, Number(hasLogAxis)) : []).map((value) => svg("text", { x: LEFT - 6, y: yOf(value) + 4, "text-anchor": "end" }, hasLogAxis ? `1e${value}` : tickLabel(value))),
      svg("text", { x: LEFT + plotWidth / 2, y: height - 6, ...middle }, axes[0].title),
      svg("text", { transform: `translate(14 ${TOP + plotHeight / 2}) rotate(-90)`, ...middle }, axes[1].title),
      ...marks, ring, cursor);
    tell(members.find(({ x, y }) => x === current?.x && y === current.y) ?? null);
  }

  const resizing = new ResizeObserver(draw);
  resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());
  const show = whenChanged((given) => {
    element.hidden = !(archive = given);
    if (!archive) return;
    setText(heading, `The ${archive.kind === "map" ? "archive" : "front"}, ${archive.basis}`);
    setText(note, archive.note);
    figures.replaceChildren(...(archive.figures.length ? [table(archive.figures, false)] : []));
    draw();
  });
  return { element, show, mark };
}
