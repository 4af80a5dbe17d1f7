// The screen on which a person and a program play the same seeded game, side by side.

import { patiently } from "../api.js";
import { button, html, labelled, setText } from "../dom.js";
import { addressOf, query } from "../router.js";
import { snakeBoard } from "../viewer/board.js";
import { ENDINGS, positionsOf } from "../viewer/game.js";
import { count } from "../viewer/viewer.js";
import { link, nextSeed, options, table, waiting } from "./parts.js";
import { personsGame } from "./person.js";
import { steering } from "./steering.js";

const PACES = { Slow: 4, Normal: 7, Fast: 12, "One move for each key": 0 }; // moves a second
const OWN = "the program that you brought";
let pace = "Normal";

const verdictOf = (lead) => (lead > 0 ? `You grew longer, by ${lead}.` : lead < 0 ? `By its end, the program grew longer, by ${-lead}.` : "You grew just as long.");

function comparison(mine, theirs, positionAt) {
  const last = theirs.moves.length, lengthAt = (move) => positionAt(Math.min(move, last)).snake.length;
  return [
    table([["", "Length", "Moves", "Ending"],
      ["You", `${mine.snake.length}`, count(mine.time), ENDINGS[mine.ending]],
      ...(mine.time < last ? [["Program, by then", `${lengthAt(mine.time)}`, count(mine.time), ""]] : []),
      ["Program", `${lengthAt(last)}`, count(last), ENDINGS[theirs.ending]]]),
  ];
}

function arena(signal, { game: theirs, food_key: foodKey, rules_title: rulesTitle }, controls) {
  const positionAt = positionsOf(theirs), [own, other] = ["Your board", "The program's board"].map((label) => snakeBoard(theirs, label));
  const [ownStatus, otherStatus] = [html("output", { "aria-live": "off" }), html("output", { "aria-live": "off" })];
  const hint = html("p", { class: "hint", role: "status" }), result = html("section", { class: "card result", hidden: true });
  const togglePause = () => (timer ? pause() : steer(mine.heading)), pauseButton = button("Pause", togglePause);
  let mine, turns, timer = null;

  function show() {
    const move = Math.min(mine.time, theirs.moves.length), position = positionAt(move);
    own.show(mine);
    other.show(position);
    setText(ownStatus, `You: length ${mine.snake.length}, ${mine.ending ? ENDINGS[mine.ending] : `starving in ${theirs.starvation - mine.hunger}`}`);
    setText(otherStatus, `Program: length ${position.snake.length}${move === theirs.moves.length ? `, ${ENDINGS[theirs.ending]}` : ""}`);
    const lead = mine.ending && mine.snake.length - positionAt(theirs.moves.length).snake.length;
    setText(hint, mine.ending ? `${verdictOf(lead)} R tries again.` : timer ? "Space pauses." : `Use the arrow keys, W A S D, the pad or a swipe to ${mine.time ? "go on" : "start"}.`);
    hint.classList.toggle("verdict", Boolean(mine.ending));
    setText(pauseButton, timer || !mine.time ? "Pause" : "Go on");
    pauseButton.disabled = !mine.time || Boolean(mine.ending) || !PACES[pace];
    result.hidden = !mine.ending;
    result.replaceChildren(...(mine.ending ? comparison(mine, theirs, positionAt) : []));
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    show();
  }

  function step() {
    mine.move(turns.shift() ?? mine.heading);
    if (mine.ending) pause();
    else show();
  }

  // Up to two turns are queued for the next moves, so that a quick U-turn works.
  function steer(heading) {
    const before = turns.at(-1) ?? mine.heading;
    if (mine.ending || heading === (before + 2) % 4) return;
    if (heading !== before && turns.length < 2) turns.push(heading);
    if (timer) return;
    if (PACES[pace]) timer = setInterval(step, 1000 / PACES[pace]);
    step();
  }

  function restart() {
    [mine, turns] = [personsGame(theirs, foodKey), []];
    pause();
  }

  const paces = html("select", { onchange() {
    pace = paces.value;
    paces.blur(); // or the select would keep taking the arrow keys
    pause();
  } }, options(Object.keys(PACES)));
  paces.value = pace;
  const pad = steering(signal, own.element, { onHeading: steer, onPause: togglePause, onRestart: restart });
  addEventListener("blur", pause, { signal });
  signal.addEventListener("abort", () => clearInterval(timer));
  restart();
  return [
    html("section", { class: "card duel" },
      html("div", { class: "bar" }, hint, html("div", { class: "buttons" }, pauseButton, button("Try again", restart, { class: "primary" }))),
      html("div", { class: "own" }, ownStatus, own.element), html("div", { class: "other" }, otherStatus, other.element), pad),
    result,
    html("section", { class: "card" },
      html("div", { class: "fields" }, controls.opponent, labelled("Pace", paces)),
      html("p", { class: "terms" }, `Rules: ${rulesTitle}. Game seed ${controls.seed}.`),
      html("div", { class: "buttons" }, controls.links),
      html("small", {}, "Both games try the same cells for food, in the same order. A cell under a snake is passed over, so they can drift apart.")),
  ];
}

export async function duelScreen(signal) {
  const { programs } = await patiently(signal, "snake/offer"), given = query();
  const usual = programs.find(({ name }) => name === "best-standard"), seed = given.get("seed") ?? "1";
  const program = given.get("program") ?? usual.program, known = programs.find((each) => each.program === program);
  let rules = given.get("rules") ?? "standard";
  const opponents = html("select", { onchange() {
    location.hash = addressOf("play", { program: programs.find(({ name }) => name === opponents.value).program, rules, seed });
  } }, options([...new Set([...programs.map(({ name }) => name), known?.name ?? OWN])]));
  opponents.value = known?.name ?? OWN;
  const opponent = labelled("Against", opponents);
  const links = () => [
    known && known.rules !== rules && link("Use its own rules", addressOf("play", { program, rules: known.rules, seed })),
    link("Watch the program's game, or change the rules", addressOf("playground", { program, rules, seed })),
  ];
  const screen = html("div", { class: "stack duel-screen" }, html("section", { class: "card" }, waiting()));

  function showGame(played) {
    rules = played.rules; // which a comment in the program may have set
    const another = link("Another game", addressOf("play", { program, rules, seed: nextSeed(seed) }));
    screen.replaceChildren(...arena(signal, played, { opponent, seed, links: [another, ...links()] }));
  }
  function showFailure(error) {
    if (signal.aborted) return;
    screen.replaceChildren(html("section", { class: "card" }, html("p", { class: "trouble" }, error.message), opponent, html("div", { class: "buttons" }, links())));
  }
  patiently(signal, "snake/game", "POST", { program, rules, seed }).then(showGame, showFailure);
  return screen;
}
