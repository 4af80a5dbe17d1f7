// One game of a program: the board, the controls, the sensors that it asked, and its tree.

import { snakeBoard } from "./board.js";
import { button, html, setText } from "./dom.js";
import { ENDINGS, positionsOf } from "./game.js";
import { overlaysOf } from "./overlays.js";
import { litTree } from "./tree.js";

const SPEEDS = [1, 3, 10, 30, 100, 1000];
const FASTEST_TO_FOLLOW = 10; // at higher speeds, a scrolling tree would only flicker
const MOVE_NAMES = { l: "turn left", f: "go straight", r: "turn right" };
let speed = 10; // shared, so that a new viewer starts at the last chosen speed

export const count = (number) => number.toLocaleString("en");

function overlaySwitch({ title, element, isShown }) {
  const apply = () => element.setAttribute("visibility", box.checked ? "visible" : "hidden");
  const box = html("input", { type: "checkbox", checked: isShown, onchange: apply });
  apply();
  return html("label", { class: "switch" }, box, title);
}

// A bit's lamp shows the value that the next move finds. Its text also names any change before that move.
function bitLamp(name, found, left) {
  const inWords = (isSet) => (isSet ? "set" : "clear"), change = left === undefined || left === found ? "" : ` → ${inWords(left)}`;
  return html("span", { class: `bit ${inWords(found)}` }, html("b", {}, name), inWords(found) + change);
}

// `game` is what `snake/recording.py` makes. `extras` are further controls.
export function viewer(game, { playing = false, extras = [] } = {}) {
  const last = game.moves.length, positionAt = positionsOf(game);
  const overlays = overlaysOf(game), board = snakeBoard(game, "The board", overlays);
  const meaning = html("p", { class: "meaning", role: "status" });
  const explain = (text) => setText(meaning, meaning.textContent === text ? "" : text);
  const tree = game.tree && litTree(game.tree, game.parents, explain);
  const slider = html("input", { type: "range", "aria-label": "Move", min: 0, max: last, value: 0,
    oninput: () => goTo(slider.valueAsNumber) });
  const speeds = html("select", { "aria-label": "Speed", onchange: () => (speed = Number(speeds.value)) },
    SPEEDS.map((each) => html("option", { value: each, selected: each === speed }, `${count(each)} a second`)));
  const toggle = button("Play", () => (frame ? pause() : play()), { class: "primary" });
  const status = html("output", { "aria-live": "off" }), nextMove = html("p", { class: "next-move" });
  // The questions change with every move, so pressing on them pauses the game.
  const thoughts = html("ol", { class: "thoughts", "aria-label": "What the program asked", onpointerdown: () => pause() });
  const memory = html("div", { class: "memory", role: "group", "aria-label": "The memory", hidden: !game.bits.length });
  let move = 0, frame = null;

  function show(wanted) {
    move = Math.max(0, Math.min(last, wanted));
    const position = positionAt(move), decision = game.decisions[game.made[move]];
    const asked = decision?.asked.map(([sensor, holds]) => [game.sensors[sensor], holds]) ?? [];
    board.show(position, asked);
    tree?.light(decision?.boxes ?? [], !frame || speed <= FASTEST_TO_FOLLOW);
    slider.value = move;
    const ending = move === last ? `: ${ENDINGS[game.ending]}` : "";
    setText(status, `Move ${count(move)} of ${count(last)}, length ${position.snake.length}${ending}`);
    thoughts.replaceChildren(...asked.map(([{ name, question, definition }, holds]) => html("li", { class: holds ? "holds" : "fails" },
      html("button", { type: "button", title: definition, onclick: () => explain(`${name}: ${definition}`) },
        name.startsWith("if-") && html("code", {}, name), ` ${question} `, html("b", {}, holds ? "yes" : "no")))));
    const found = move ? game.decisions[game.made[move - 1]]?.bits : game.bits.map(() => false);
    memory.replaceChildren(...(found ? game.bits.map((name, place) => bitLamp(name, found[place], decision?.bits[place])) : []));
    if (thoughts.offsetHeight) thoughts.style.minHeight = `${thoughts.offsetHeight}px`; // it never shrinks, so that the tree stays still
    if (asked.length > 2) thoughts.scrollTop = thoughts.scrollHeight; // the last question decides
    const withoutMove = move < last ? "The way through the tree is not followed this far." : "The replay ends here.";
    setText(nextMove, decision ? `${asked.length ? "So" : "Next"}: ${MOVE_NAMES[decision.move]}` : withoutMove);
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = null;
    setText(toggle, "Play");
  }

  function goTo(wanted) {
    pause();
    show(wanted);
  }

  function play() {
    let exact = move === last ? 0 : move, before = null;
    setText(toggle, "Pause");
    frame = requestAnimationFrame(function tick(now) {
      // A hidden tab gets no frames, so the time since the last frame is capped.
      exact += (speed * Math.min(250, now - (before ?? now))) / 1000;
      before = now;
      if (Math.floor(exact) !== move) show(Math.floor(exact));
      if (move === last || !element.isConnected) pause();
      else frame = requestAnimationFrame(tick);
    });
  }

  const element = html("div", { class: "viewer" },
    html("div", { class: "controls" }, toggle,
      button("‹", () => goTo(move - 1), { "aria-label": "Step back", "data-repeats": true }),
      button("›", () => goTo(move + 1), { "aria-label": "Step", "data-repeats": true }), slider, speeds, status),
    board.element,
    html("div", { class: "mind" }, memory, thoughts,
      html("div", { class: "decision" }, nextMove, html("small", {}, "Tap a question for its meaning")), meaning,
      tree ? tree.element : html("p", {}, "This tree is too large to draw.")),
    html("div", { class: "controls extras" }, overlays.map(overlaySwitch), extras));
  show(0);
  if (playing && !matchMedia("(prefers-reduced-motion: reduce)").matches) play();
  return element;
}

export function showEmbedded() {
  for (const place of document.querySelectorAll("[data-game]")) {
    place.replaceChildren(viewer(JSON.parse(place.dataset.game), { playing: "playing" in place.dataset }));
  }
}
