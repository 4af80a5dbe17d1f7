// The first screen: the champions at play, and under them the runs.

import { patiently } from "../api.js";
import { button, html, setText } from "../dom.js";
import { addressOf } from "../router.js";
import { snakeBoard } from "../viewer/board.js";
import { positionsOf } from "../viewer/game.js";
import { link } from "./parts.js";
import { shelfScreen } from "./shelf.js";

const MOVES_A_SECOND = 15;
const FIRST = ["best-memory", "best-standard", "best-streets"];

function championCard({ name, about, record, program, rules }) {
  const place = html("div", { class: "stage" }, html("p", { class: "waiting" }, "Getting its game…"));
  const element = html("article", { class: "card champion" }, place,
    html("div", { class: "stack tight" }, html("h2", {}, name), html("p", { class: "record" }, record), html("p", {}, about),
      html("div", { class: "buttons" }, link("See why it moves", addressOf("playground", { program, rules }), { "aria-label": `See why ${name} moves` }))));
  let advance = () => {};

  async function load(signal) {
    const game = await patiently(signal, `snake/champions/${name}`);
    const board = snakeBoard(game, `${name} at play`), positionAt = positionsOf(game);
    // Start a third of the way in, since a short snake does not yet show how the program plays.
    let move = Math.floor(game.moves.length / 3);
    advance = () => board.show(positionAt((move = (move + 1) % (game.moves.length + 1))));
    advance();
    place.replaceChildren(board.element);
  }
  function showFailure(error) {
    if (error.status === undefined) throw error;
    place.replaceChildren(html("p", { class: "trouble" }, error.message));
  }
  return { element, load: (signal) => load(signal).catch(showFailure), advance: () => advance() };
}

export async function homeScreen(signal) {
  const [{ programs }, runs] = await Promise.all([patiently(signal, "snake/offer"), shelfScreen(signal)]);
  const rank = ({ name }) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  const cards = programs.filter((each) => each.is_evolved).sort((one, other) => rank(one) - rank(other)).map(championCard);
  let isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const title = () => (isPlaying ? "Pause" : "Play");
  const toggle = button(title(), () => {
    isPlaying = !isPlaying;
    setText(toggle, title());
  });
  const timer = setInterval(() => isPlaying && cards.forEach((card) => card.advance()), 1000 / MOVES_A_SECOND);
  signal.addEventListener("abort", () => clearInterval(timer));
  // Load the games one at a time, since the server may have to compile a champion's sensors.
  cards.reduce((before, card) => before.then(() => card.load(signal)), Promise.resolve());
  return html("div", { class: "stack" },
    html("div", { class: "spread" }, html("div", {}, html("h1", {}, "Snakes that evolution wrote"),
      html("p", {}, "Each is a small program that asks its sensors questions, and then turns left, turns right or goes straight.")), toggle),
    html("div", { class: "champions" }, cards.map((card) => card.element)), runs);
}
