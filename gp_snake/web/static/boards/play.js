// The screen of one game, live or replayed.

import { api, patiently } from "../api.js";
import { button, html, setText } from "../dom.js";
import { makeBoard } from "./board.js";
import { exportLink } from "./export.js";
import { GAMES } from "./games/index.js";
import { labelsInWords } from "./labels.js";
import { isMachineTurn, linkTo } from "./link.js";

// The pause between two AI players' moves, without and with candidate moves or reasoning to read.
const FOLLOWING_MS = 350, READING_MS = 2000;

function statusOf(view, look, isReplay) {
  const who = (side) => `${view.names[side]} (${look.sides[side]})`;
  if (view.outcome) {
    const { winner, reason } = view.outcome;
    return `${winner === null ? "Draw" : `${who(winner)} wins`}: ${reason}.`;
  }
  const place = `Move ${view.shown} of ${view.moves.length}`;
  if (view.shown < view.moves.length) return isReplay || view.verdict ? place : `${place}. Play goes on from the latest position only.`;
  if (isReplay) return `${place}. The game is unfinished.`;
  if (view.trouble) return `Try again, or make the move for ${look.sides[view.turn]} on the board.`;
  if (!isMachineTurn(view)) return `${who(view.turn)} to move${view.check.length ? ", in check" : ""}`;
  if (view.is_compiling) return `${who(view.turn)} is getting ready. The first time, that takes up to a minute`;
  return view.paused && !view.thinking ? "Paused" : `${who(view.turn)} is thinking`;
}

export async function playScreen(signal, id, replay) {
  const settings = await patiently(signal, "settings"), isReplay = Boolean(replay);
  const candidates = html("input", { type: "checkbox", checked: settings.candidates, onchange: toggle });
  const hasMuchToRead = (latest) => (candidates.checked && latest.candidates.length) || latest.reasoning;
  const paceMs = (latest) => (latest.players.includes("person") ? 0 : hasMuchToRead(latest) ? READING_MS : FOLLOWING_MS);
  const link = await linkTo(id, { isReplay, paceMs, signal, onView: draw });
  let view = link.first;
  let picked = []; // the cells of a move that is under way
  let aimed = null; // a small cell that a finger has touched once
  const look = GAMES[view.name];
  const hasPerson = view.players.includes("person");
  const isFlipped = look.flips && hasPerson && view.players[0] !== "person";
  const board = makeBoard(look, view.size, isFlipped, { onPick: pick, mayDrag: (cell) => movesFrom([cell]).length > 0, onDrop: drop });

  const seats = [0, 1].map((side) =>
    html("li", {}, html("span", { class: `token ${look.sides[side]}`, role: "img", "aria-label": look.sides[side] }), html("bdi", {}, view.names[side])));
  const status = html("p", { class: "status", role: "status" });
  const trouble = html("p", { class: "trouble", role: "alert" });
  const undo = button("Undo", () => link.act("undo"));
  const pause = button("Pause", () => link.act("pause", { paused: !view.paused }), { hidden: hasPerson });
  const step = button("Step", () => link.act("think"), { hidden: hasPerson });
  const retry = button("Try again", () => link.act("think"), { class: "primary" });
  const scrub = html("input", { type: "range", min: 0, "aria-label": "Move shown", oninput: () => link.show(Number(scrub.value)) });
  const go = (sign, label, to) => button(sign, () => link.show((scrub.value = to(Number(scrub.value)))), { "aria-label": label, "data-repeats": true });
  const stop = button("Stop", () => link.act("stop"));
  const resign = button("Resign", askToResign, { hidden: !hasPerson });
  const goOn = html("a", { class: "button", href: `#game/${view.id}` }, "Continue this game");
  const hasReasoning = view.players.some((player) => player.startsWith("llm"));
  const byPerson = html("small", {}, "* A person made this move for the player.");
  const labels = html("small", { class: "labels" });
  const moves = html("ol", { class: look.numbersPairs ? "moves paired" : "moves", "aria-label": "Moves" });
  const reasoning = html("pre", { class: "reasoning", tabindex: 0, "aria-label": "Reasoning", hidden: !hasReasoning });
  const dialog = html("dialog", { "aria-label": "Choose a piece", onclick: (event) => event.target === dialog && dialog.close() });

  // The person resigns. Of two people, it is the one who is to move in the latest position.
  function askToResign() {
    const toMove = (view.turn + view.moves.length - view.shown) % 2, side = view.players[toMove] === "person" ? toMove : 1 - toMove;
    if (confirm(`Resign for ${view.names[side]} (${look.sides[side]})?`)) link.act("resign", { side });
  }

  function toggle() {
    draw(view);
    return api("settings", "PUT", { candidates: candidates.checked });
  }

  function movesFrom(cells) {
    const legal = !isReplay && (!isMachineTurn(view) || view.trouble) ? view.legal : [];
    return legal.filter((move) => cells.every((cell, index) => look.cellsOf(move)[index] === cell));
  }

  function drop(from, to) {
    picked = [from];
    if (to && movesFrom([from, to]).length) pick(to);
    else draw(view);
  }

  function pick(cell, mayHaveMissed) {
    const isWholeMove = movesFrom([cell]).some((move) => look.cellsOf(move).length === 1);
    aimed = mayHaveMissed && isWholeMove && aimed !== cell ? cell : null;
    if (aimed) return draw(view);
    picked = [[...picked, cell], picked.includes(cell) ? [] : [cell], []].find((cells) => !cells.length || movesFrom(cells).length);
    const found = movesFrom(picked);
    if (picked.length && look.cellsOf(found[0]).length === picked.length) {
      picked = [];
      if (found.length === 1) return link.act("move", { move: found[0] });
      const choose = (move) => () => (dialog.close(), link.act("move", { move }));
      const order = [...found].sort((a, b) => b.endsWith("q") - a.endsWith("q"));
      dialog.replaceChildren(html("div", { class: "buttons" }, order.map((move) => button(look.variant(move), choose(move))),
        button("Cancel", () => dialog.close())));
      dialog.showModal();
    }
    draw(view);
  }

  function showCurrentMove() {
    moves.scrollTop = (moves.querySelector(".current")?.offsetTop ?? 0) - moves.clientHeight / 2;
  }

  function drawMoves() {
    const state = `${view.moves} ${view.shown} ${view.made_by_person}`;
    if (moves.dataset.state === state) return;
    moves.dataset.state = state;
    moves.replaceChildren(...view.moves.map((move, index) =>
      html("li", {
        class: [index + 1 === view.shown && "current", view.made_by_person.includes(index) && "by-person"].filter(Boolean).join(" "),
        value: 1 + (look.numbersPairs ? index >> 1 : index),
        onclick: () => link.show(index + 1),
      }, move)));
    byPerson.hidden = !view.made_by_person.length;
    showCurrentMove();
    [scrub.max, scrub.value] = [view.moves.length, view.shown];
  }

  function draw(latest) {
    if (latest.revision !== view.revision || latest.shown !== view.shown) {
      [picked, aimed] = [[], null];
      dialog.close();
    }
    view = latest;
    const isLive = view.shown === view.moves.length;
    const next = movesFrom(picked).map((move) => look.cellsOf(move)[picked.length]);
    const marks = { last: view.last, winning: view.outcome?.line ?? [], check: view.check, picked, aimed: [aimed], open: next, target: picked.length ? next : [] };
    board.draw(view.pieces, marks, candidates.checked ? view.candidates : []);
    seats.forEach((seat, side) => seat.classList.toggle("turn", side === (view.outcome ? view.outcome.winner : view.turn)));
    setText(labels, candidates.checked ? labelsInWords(view, look) : "");
    setText(status, aimed ? `Tap ${aimed} again to play it` : statusOf(view, look, isReplay));
    status.classList.toggle("thinking", !isReplay && isLive && isMachineTurn(view) && !view.trouble && (view.thinking || !view.paused));
    setText(trouble, view.trouble ?? "");
    trouble.hidden = retry.hidden = !view.trouble || isReplay;
    stop.hidden = isReplay || !view.thinking || !(hasPerson || view.paused);
    goOn.hidden = resign.disabled = Boolean(view.verdict);
    undo.disabled = !view.can_undo;
    setText(pause, view.paused ? "Resume" : "Pause");
    pause.disabled = Boolean(view.verdict);
    step.disabled = !view.paused || !isLive || Boolean(view.verdict);
    const isAtEnd = reasoning.scrollTop + reasoning.clientHeight >= reasoning.scrollHeight - 8;
    setText(reasoning, view.reasoning);
    if (isAtEnd) reasoning.scrollTop = reasoning.scrollHeight;
    drawMoves();
  }

  // Scroll on resize, since the moves and the reasoning have no height until they are on the page.
  const resizing = new ResizeObserver(() => {
    showCurrentMove();
    reasoning.scrollTop = reasoning.scrollHeight;
  });
  resizing.observe(moves);
  signal.addEventListener("abort", () => resizing.disconnect());
  draw(view);
  return html("div", { class: "play" },
    board.element,
    html("section", { class: "card" },
      html("ul", { class: "seats" }, seats), html("div", { class: "doing" }, status, stop), trouble, reasoning,
      html("div", { class: "buttons" }, isReplay ? goOn : [retry, undo, pause, step, resign, exportLink(view.id)], isReplay && exportLink(view.id)),
      html("div", { class: "replay" },
        go("«", "First position", () => 0), go("‹", "Previous move", (n) => n - 1), scrub,
        go("›", "Next move", (n) => n + 1), go("»", "Latest position", () => view.moves.length)),
      view.players.some((player) => player !== "person") && html("label", { class: "check" }, candidates, "Show the AI's candidate moves"),
      labels, moves, byPerson),
    dialog);
}
