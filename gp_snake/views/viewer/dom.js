// Helpers that build the page's elements. Strings become text nodes, never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, text);

export const labelled = (text, control) => html("label", {}, html("span", {}, text), control);

// Sets the text only if it has changed, so that a selection survives and a screen reader does not
// repeat the text.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Sets a field's value unless the field has the focus, since someone may be typing in it.
export function setValue(field, value) {
  if (document.activeElement !== field) field.value = value;
}
