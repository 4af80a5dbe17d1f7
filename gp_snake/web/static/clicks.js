// Ignores the second click of a double click or double tap. That click would act twice, or act on
// whatever the first click has put in that place. A control that is meant for quick presses in a
// row, such as a step through a replay, opts out with the attribute `data-repeats`.

const DOUBLE_MS = 500, NEAR_PIXELS = 24;
const PRESSED_ONCE = ":is(a, button):not([data-repeats], [data-repeats] *)";

export function ignoreSecondClicks() {
  let first = null; // the last click on a link, button or other control
  let isIgnoring = false;

  function isSecondHalf({ timeStamp, clientX, clientY, target }) {
    if (!first || timeStamp - first.timeStamp > DOUBLE_MS) return false;
    const isNear = Math.hypot(clientX - first.clientX, clientY - first.clientY) < NEAR_PIXELS;
    return isNear && !first.repeating?.contains(target);
  }

  function filter(event) {
    if (event.type === "pointerdown") isIgnoring = isSecondHalf(event);
    if (event.type === "click" && !event.detail) return; // it came from the keyboard
    if (isIgnoring) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click" && event.target.closest("a, button, summary, [data-repeats]")) {
      const { timeStamp, clientX, clientY, target } = event;
      first = { timeStamp, clientX, clientY, repeating: target.closest("[data-repeats]") };
    }
  }

  for (const type of ["pointerdown", "mousedown", "click"]) addEventListener(type, filter, { capture: true });

  // Enter or Space acts twice in the same way, whether it is pressed twice or held down.
  let pressedAt = -Infinity;
  addEventListener("keydown", (event) => {
    const { key, target, timeStamp, repeat } = event, isControl = target.matches(PRESSED_ONCE) || (key === "Enter" && target.matches("form input"));
    if (key !== "Enter" && key !== " ") pressedAt = -Infinity;
    else if (timeStamp - pressedAt < DOUBLE_MS || (repeat && isControl)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (isControl) pressedAt = timeStamp;
  }, { capture: true });
}
