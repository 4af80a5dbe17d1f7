// The list of saved games.

import { api, patiently } from "../api.js";
import { button, html, notify } from "../dom.js";
import { exportLink } from "./export.js";
import { GAMES } from "./games/index.js";

function entry(game, titles, onRemoved) {
  const when = new Date(1000 * game.began).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const moves = `${game.moves} move${game.moves === 1 ? "" : "s"}`;
  // The server calls gomoku's sides X and O, as the terminal does.
  const verdict = game.verdict?.replace(/^[XO]/, (letter) => GAMES[game.game.split(":")[0]].sides["XO".indexOf(letter)]);
  const link = (text, href) => html("a", { class: "button", href }, text);
  const remove = async () => {
    if (!confirm("Delete this game for good?")) return;
    await api(`games/${game.id}`, "DELETE");
    item.remove();
    onRemoved();
  };
  const item = html("li", {},
    html("div", {},
      html("strong", {}, html("bdi", {}, game.names[0]), " against ", html("bdi", {}, game.names[1])),
      html("small", {}, [titles[game.game] ?? game.game, when, moves, verdict ?? "Unfinished."].join(" · "))),
    html("div", { class: "buttons" },
      !game.verdict && link("Continue", `#game/${game.id}`),
      link("Replay", `#game/${game.id}/replay`),
      exportLink(game.id),
      button("Delete", remove)));
  return item;
}

export async function historyScreen(signal) {
  const titles = (await patiently(signal, "settings")).games;
  const list = html("ul", { class: "games" });
  const empty = html("p", { hidden: true }, "No games yet. Each one is saved here as you play it.");
  let next = null;
  const more = button("Older games", load);
  const noteIfEmpty = () => (empty.hidden = Boolean(list.children.length || next));

  async function load() {
    more.hidden = true;
    try {
      const page = await patiently(signal, next ? `games?up_to=${next}` : "games");
      list.append(...page.games.map((game) => entry(game, titles, noteIfEmpty)));
      more.hidden = !(next = page.next);
      more.textContent = "Older games";
      noteIfEmpty();
      notify(null);
    } catch (error) {
      more.hidden = false;
      more.textContent = "Try again";
      throw error;
    }
  }

  load();
  return html("section", { class: "card wide" }, html("h1", {}, "History"), list, empty, more);
}
