// A link that saves a game as a file. If that fails, the page stays and says why.

import { api } from "../api.js";
import { html } from "../dom.js";

export function exportLink(id) {
  async function onclick(event) {
    event.preventDefault();
    await api(`games/${id}`); // throws a readable error if the game or the server is gone
    html("a", { href, download: true }).click();
  }
  const href = `api/games/${id}/export`;
  return html("a", { class: "button", href, onclick }, "Export");
}
