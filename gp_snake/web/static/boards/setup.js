// The form for a new game.

import { api, patiently } from "../api.js";
import { html, labelled } from "../dom.js";
import { GAMES } from "./games/index.js";

const PERSON = "person";
const MODES = { "person-ai": "Person against AI", "person-person": "Two people", "ai-ai": "AI against AI" };

function choices(name, legend, options, chosen) {
  const value = chosen in options ? chosen : Object.keys(options)[0];
  const radios = Object.entries(options).map(([key, title]) =>
    html("label", {}, html("input", { type: "radio", name, value: key, checked: key === value }), title));
  return html("fieldset", { class: "choices" }, html("legend", {}, legend), radios);
}

// The fields for one side: who plays it, and a person's name or an AI player's one setting.
function seat(side, title, players, values) {
  const chosen = players.find((each) => each.player === values[`player${side}`]) ?? players[0];
  const options = players.map((each) =>
    html("option", { value: each.player, selected: each === chosen }, each.title));
  const select = html("select", { name: `player${side}`, "aria-label": title }, options);
  const { dial } = chosen;
  const name = dial ? `${chosen.player.split(":")[0]}-${dial.option}${side}` : `name${side}`;
  const number = dial && { type: "number", required: true, min: dial.min, max: dial.max };
  const step = dial?.option === "depth" ? 1 : "any";
  const input = html("input", { name, value: values[name] ?? dial?.value, ...(dial ? { ...number, step } : { maxlength: 40 }) });
  const extra = (dial || chosen.player === PERSON) && labelled(dial?.label ?? "Name (optional)", input);
  const read = () => {
    if (!dial) return [chosen.player, (chosen.player === PERSON && input.value.trim()) || chosen.title];
    const player = `${chosen.player}${chosen.player.includes(":") ? "," : ":"}${dial.option}=${input.value}`;
    const isTold = dial.option === "depth" || Number(input.value) !== dial.value;
    return [player, chosen.title + (isTold ? ` (${dial.label.toLowerCase()} ${input.value})` : "")];
  };
  return { element: html("div", { class: "row" }, labelled(title, select), extra), read };
}

export async function setupScreen(signal) {
  const settings = await patiently(signal, "settings");
  const values = { game: "gomoku", player0: PERSON, player1: "minimax", ...settings.setup };
  const form = html("form", { class: "card narrow", onchange: changed, onsubmit: start });
  let seats;

  function draw() {
    if (!(values.game in settings.games)) values.game = "gomoku";
    const players = settings.players.filter((each) => each.games.includes(values.game));
    for (const key of ["player0", "player1"]) {
      if (!players.some((each) => each.player === values[key])) values[key] = players[1].player;
    }
    const people = [values.player0, values.player1].filter((player) => player === PERSON).length;
    seats = GAMES[values.game].sides.map((title, side) =>
      seat(side, side ? title : `${title} (starts)`, players, values));
    form.replaceChildren(
      html("h1", {}, "New game"),
      choices("game", "Game", settings.games, values.game),
      choices("mode", "Mode", MODES, ["ai-ai", "person-ai", "person-person"][people]),
      ...seats.map((each) => each.element),
      html("button", { class: "primary", "data-start": true }, "Start"),
    );
  }

  function changed({ target }) {
    values[target.name] = target.value;
    if (target.name === "mode") {
      // If neither side has an AI player yet, `draw` replaces the "" with the game's first AI
      // player.
      const machine = [values.player1, values.player0].find((player) => player !== PERSON) ?? "";
      [values.player0, values.player1] = target.value.split("-").map((who) => (who === "ai" ? machine : PERSON));
    }
    if (!target.matches("select, [type=radio]")) return;
    draw();
    form.querySelector(`select[name=${target.name}], [name=${target.name}]:checked`).focus();
  }

  async function start(event) {
    event.preventDefault();
    const submit = form.querySelector("button");
    submit.disabled = true;
    try {
      const [players, names] = [0, 1].map((part) => seats.map((each) => each.read()[part]));
      await api("settings", "PUT", { setup: values });
      location.hash = `game/${(await api("games", "POST", { game: values.game, players, names })).id}`;
    } finally {
      submit.disabled = false;
    }
  }

  draw();
  return form;
}
