// Turns keys, swipes and a pad of buttons into headings.

import { button, html } from "../dom.js";

const WEST = 0, NORTH = 1, EAST = 2, SOUTH = 3, SWIPE_PIXELS = 18;
const KEYS = { ArrowLeft: WEST, ArrowUp: NORTH, ArrowRight: EAST, ArrowDown: SOUTH, KeyA: WEST, KeyW: NORTH, KeyD: EAST, KeyS: SOUTH };

// Listens to the keyboard, and to swipes on `surface`. Returns the pad.
export function steering(signal, surface, { onHeading, onPause, onRestart }) {
  addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select, input")) return;
    if (event.code === "KeyR") return onRestart();
    const isPause = event.code === "Space" && !event.target.matches("button, a");
    if (!isPause && !Object.hasOwn(KEYS, event.code)) return;
    event.preventDefault();
    if (isPause) return onPause();
    event.target.blur(); // or Space would go on pressing the last button or link
    onHeading(KEYS[event.code]);
  }, { signal });

  let from = null, swiped = null; // where the finger was, and the heading that it has last given
  surface.addEventListener("pointerdown", (event) => {
    [from, swiped] = [event, null];
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!surface.hasPointerCapture(event.pointerId)) return;
    const [dx, dy] = [event.clientX - from.clientX, event.clientY - from.clientY];
    if (Math.hypot(dx, dy) < SWIPE_PIXELS) return;
    from = event;
    const heading = Math.abs(dx) > Math.abs(dy) ? (dx < 0 ? WEST : EAST) : dy < 0 ? NORTH : SOUTH;
    if (heading !== swiped) onHeading(heading);
    swiped = heading;
  });

  // Steer on pointerdown, since a click comes only when the finger lifts, which is too late. The
  // click handler is for the keyboard, whose clicks have a `detail` of 0.
  const arrow = (sign, name, heading) => button(sign, (event) => event.detail || onHeading(heading),
    { "aria-label": name, class: name.toLowerCase(), onpointerdown: () => onHeading(heading) });
  return html("div", { class: "pad", "data-repeats": true }, arrow("←", "Left", WEST), arrow("↑", "Up", NORTH), arrow("↓", "Down", SOUTH), arrow("→", "Right", EAST));
}
