// Shows the screen that the address names: #new, #history, #settings, #game/7 or #game/7/replay.

import { notify } from "./dom.js";
import { historyScreen } from "./history.js";
import { playScreen } from "./play.js";
import { settingsScreen } from "./settings.js";
import { setupScreen } from "./setup.js";

const SCREENS = new Map([
  ["new", setupScreen],
  ["history", historyScreen],
  ["settings", settingsScreen],
  ["game", playScreen],
]);
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [named, ...rest] = location.hash.slice(1).split("/");
  const name = SCREENS.has(named) ? named : "new";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  notify(null);
  const main = document.querySelector("main");
  main.replaceChildren();
  const screen = await SCREENS.get(name)(signal, ...rest);
  if (signal.aborted) return;
  main.replaceChildren(screen);
  screen.querySelector("[data-start]")?.focus({ preventScroll: true });
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason.status === undefined) return;
  event.preventDefault();
  notify(event.reason.message);
});
addEventListener("hashchange", route);
route();
