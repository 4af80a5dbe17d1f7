// A text box for a program, which underlines a mistake where it is.

import { button, html } from "../dom.js";

// `onEdit` is told whether the edit has replaced the whole text, as a paste over it does.
export function editor(text, onEdit) {
  // The underline is drawn on a copy of the text, which lies behind the box and sets its height.
  const behind = html("div", { "aria-hidden": "true" }), message = html("p", { class: "trouble", role: "status", hidden: true });
  const box = html("textarea", { "aria-label": "Program", spellcheck: "false", autocapitalize: "none", autocomplete: "off",
    onbeforeinput: () => (isReplacing = !(box.value.slice(0, box.selectionStart) + box.value.slice(box.selectionEnd)).trim()),
    oninput: () => { mark(null); onEdit(isReplacing); } });
  let isReplacing = false;

  function mark(fault) {
    const characters = [...box.value]; // code points, since Python's positions count those
    const [start, end] = fault ? [fault.position, fault.position + fault.length] : [0, 0];
    const [before, wrong, after] = [characters.slice(0, start), characters.slice(start, end), characters.slice(end)].map((part) => part.join(""));
    behind.replaceChildren(before, ...(fault ? [html("mark", {}, wrong)] : []), `${after} `);
    return () => {
      box.focus();
      box.setSelectionRange(before.length, before.length + wrong.length);
    };
  }

  function showError(error) {
    const fault = error?.fault?.source === "The program" ? error.fault : null, select = mark(fault);
    message.hidden = !error;
    box.ariaInvalid = String(Boolean(fault));
    message.replaceChildren(...(fault ? [`In ${fault.message} `, button("Go there", select)] : [error?.message ?? ""]));
  }

  box.value = text;
  showError(null);
  const element = html("div", { class: "stack tight" }, html("div", { class: "editor" }, html("div", {}, behind, box)), message);
  return { element, showError, program: () => box.value };
}
