// The viewer's helpers for building a page, and this page's notice.

import { setText } from "./viewer/dom.js";

export * from "./viewer/dom.js";

export function notify(text) {
  const notice = document.getElementById("notice");
  notice.hidden = !text;
  setText(notice, text ?? "");
}
