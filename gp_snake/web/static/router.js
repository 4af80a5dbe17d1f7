// Shows the screen that the address names, as in #game/7/replay or #run/3f2a?generation=12. A
// screen is a function. Its arguments are a signal that aborts when the user leaves the screen, and
// the parts of the address after the screen's name.

import { ignoreSecondClicks } from "./clicks.js";
import { button, html, notify } from "./dom.js";

export const query = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

export function addressOf(path, values) {
  const given = new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));
  return `#${path}${given.size ? "?" : ""}${given}`;
}

// Writes the screen's state into the address, without showing the screen again.
export const remember = (values) => history.replaceState(null, "", addressOf(location.hash.slice(1).split("?")[0], values));

// An unknown address shows the first of `screens`.
export function startRouter(screens) {
  let leaving = new AbortController();

  async function route() {
    leaving.abort();
    const { signal } = (leaving = new AbortController());
    const [named, ...rest] = location.hash.slice(1).split("?")[0].split("/");
    const name = Object.hasOwn(screens, named) ? named : Object.keys(screens)[0];
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    }
    notify(null);
    const main = document.querySelector("main");
    main.replaceChildren(html("p", { class: "loading", role: "status" }, "Loading…"));
    const screen = await screens[name](signal, ...rest).catch((error) => {
      if (error.status === undefined) throw error;
      return html("section", { class: "card narrow" }, html("p", { class: "trouble", role: "alert" }, error.message), button("Try again", route));
    });
    if (signal.aborted) return;
    main.replaceChildren(screen);
    screen.querySelector("[data-start]")?.focus({ preventScroll: true });
  }

  addEventListener("unhandledrejection", (event) => {
    if (event.reason.name === "AbortError") return event.preventDefault();
    if (event.reason.status === undefined) return;
    event.preventDefault();
    notify(event.reason.message);
  });
  ignoreSecondClicks();
  addEventListener("hashchange", route);
  route();
}
