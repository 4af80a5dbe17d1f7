// The screen of one game, live or replayed.

import { api } from "../api.js";
import { makeBoard } from "./board.js";
import { button, html, setText } from "../dom.js";
import { GAMES } from "./games/index.js";
import { isMachineTurn, linkTo } from "./link.js";

function statusOf(view, look) {
  const who = (side) => `${view.names[side]} (${look.sides[side]})`;
  if (view.shown < view.moves.length) return `Move ${view.shown} of ${view.moves.length}`;
  if (view.outcome) {
    const { winner, reason } = view.outcome;
    return `${winner === null ? "Draw" : `${who(winner)} wins`}: ${reason}.`;
  }
  if (view.trouble) return `Try again, or make the move for ${look.sides[view.turn]} on the board.`;
  if (!isMachineTurn(view)) return `${who(view.turn)} to move`;
  return view.paused && !view.thinking ? "Paused" : `${who(view.turn)} is thinking`;
}

export async function playScreen(signal, id, replay) {
  const settings = await api("settings");
  const link = await linkTo(id, replay ? 0 : null, signal, draw);
  let view = link.first;
  let picked = []; // the cells of a move that is under way
  const look = GAMES[view.name];
  const hasPerson = view.players.includes("person");
  const isFlipped = look.flips && hasPerson && view.players[0] !== "person";
  const board = makeBoard(look, view.size, isFlipped, pick);

  const seats = [0, 1].map((side) =>
    html("li", {}, html("span", { class: `token ${look.sides[side]}`, role: "img", "aria-label": look.sides[side] }), html("bdi", {}, view.names[side])));
  const status = html("p", { class: "status", role: "status" });
  const trouble = html("p", { class: "trouble", role: "alert" });
  const undo = button("Undo", (event) => event.detail < 2 && link.act("undo"));
  const pause = button("Pause", () => link.act("pause", { paused: !view.paused }), { hidden: hasPerson });
  const step = button("Step", () => link.act("think"), { hidden: hasPerson });
  const retry = button("Try again", () => link.act("think"), { class: "primary" });
  const scrub = html("input", { type: "range", min: 0, "aria-label": "Move shown", oninput: () => link.show(Number(scrub.value)) });
  const go = (sign, label, to) => button(sign, () => link.show((scrub.value = to(Number(scrub.value)))), { "aria-label": label });
  const candidates = html("input", { type: "checkbox", checked: settings.candidates, onchange: toggle });
  const moves = html("ol", { class: look.numbersPairs ? "moves paired" : "moves", "aria-label": "Moves" });
  const reasoning = html("pre", { class: "reasoning", tabindex: 0, "aria-label": "Reasoning" });
  const dialog = html("dialog", { "aria-label": "Choose a piece" });

  function toggle() {
    draw(view);
    return api("settings", "PUT", { candidates: candidates.checked });
  }

  function movesFrom(cells) {
    const legal = !isMachineTurn(view) || view.trouble ? view.legal : [];
    return legal.filter((move) => cells.every((cell, index) => look.cellsOf(move)[index] === cell));
  }

  function pick(cell) {
    picked = [[...picked, cell], picked.includes(cell) ? [] : [cell], []].find((cells) => !cells.length || movesFrom(cells).length);
    const found = movesFrom(picked);
    if (picked.length && look.cellsOf(found[0]).length === picked.length) {
      picked = [];
      if (found.length === 1) return link.act("move", { move: found[0] });
      const choose = (move) => () => (dialog.close(), link.act("move", { move }));
      const order = [...found].sort((a, b) => b.endsWith("q") - a.endsWith("q"));
      dialog.replaceChildren(html("div", { class: "buttons" }, order.map((move) => button(look.variant(move), choose(move)))));
      dialog.showModal();
    }
    draw(view);
  }

  function drawMoves() {
    const state = `${view.moves} ${view.shown}`;
    if (moves.dataset.state === state) return;
    moves.dataset.state = state;
    moves.replaceChildren(...view.moves.map((move, index) =>
      html("li", {
        class: index + 1 === view.shown && "current",
        value: 1 + (look.numbersPairs ? index >> 1 : index),
        onclick: () => link.show(index + 1),
      }, move)));
    moves.scrollTop = (moves.querySelector(".current")?.offsetTop ?? 0) - moves.clientHeight / 2;
    [scrub.max, scrub.value] = [view.moves.length, view.shown];
  }

  function draw(latest) {
    if (latest.revision !== view.revision || latest.shown !== view.shown) {
      picked = [];
      dialog.close();
    }
    view = latest;
    const isLive = view.shown === view.moves.length;
    const next = movesFrom(picked).map((move) => look.cellsOf(move)[picked.length]);
    const marks = { last: view.last, winning: view.outcome?.line ?? [], picked, open: next, target: picked.length ? next : [] };
    board.draw(view.pieces, marks, candidates.checked ? view.candidates : []);
    seats.forEach((seat, side) => seat.classList.toggle("turn", side === (view.outcome ? view.outcome.winner : view.turn)));
    setText(status, statusOf(view, look));
    status.classList.toggle("thinking", status.textContent.endsWith("is thinking"));
    setText(trouble, view.trouble ?? "");
    trouble.hidden = retry.hidden = !view.trouble;
    undo.disabled = !view.can_undo;
    setText(pause, view.paused ? "Resume" : "Pause");
    pause.disabled = Boolean(view.verdict);
    step.disabled = !view.paused || !isLive || Boolean(view.verdict);
    const isAtEnd = reasoning.scrollTop + reasoning.clientHeight >= reasoning.scrollHeight - 8;
    setText(reasoning, view.reasoning);
    reasoning.hidden = !view.reasoning;
    if (isAtEnd) reasoning.scrollTop = reasoning.scrollHeight;
    drawMoves();
  }

  draw(view);
  return html("div", { class: "play" },
    board.element,
    html("section", { class: "card" },
      html("ul", { class: "seats" }, seats), status, trouble,
      html("div", { class: "buttons" }, retry, undo, pause, step, html("a", { class: "button", href: `api/games/${view.id}/export` }, "Export")),
      html("div", { class: "replay" },
        go("«", "First position", () => 0), go("‹", "Previous move", (n) => n - 1), scrub,
        go("›", "Next move", (n) => n + 1), go("»", "Latest position", () => view.moves.length)),
      view.players.some((player) => player !== "person") && html("label", { class: "check" }, candidates, "Show the AI's candidate moves"),
      moves, reasoning),
    dialog);
}
