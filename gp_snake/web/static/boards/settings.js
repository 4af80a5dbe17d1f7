// Addresses, model names and keys of the language models.

import { api } from "../api.js";
import { button, html, labelled, notify } from "../dom.js";

const KEY_STATES = { stored: "Saved for this address", environment: "From the environment" };

function serviceForm(name, service, showAll) {
  const url = html("input", { type: "url", placeholder: "http://localhost:8000/v1", spellcheck: "false" });
  const model = html("input", { spellcheck: "false" });
  const key = html("input", { type: "password", autocomplete: "off" });
  const said = html("span", { role: "status" });
  const forget = button("Forget key", () => save({ ...service, key: "" }));

  async function save(setting) {
    said.textContent = "";
    notify(null);
    const { services } = await api(`services/${name}`, "PUT", setting);
    [url.value, model.value, key.value] = [services[name].url, services[name].model, ""];
    said.textContent = "Saved.";
    showAll(services); // two presets may share an address, and so a key
  }

  function show(latest) {
    service = latest;
    key.placeholder = KEY_STATES[service.key] ?? "None";
    forget.hidden = service.key !== "stored";
  }

  const onsubmit = (event) => {
    event.preventDefault();
    return save({ url: url.value, model: model.value, key: key.value || null });
  };
  [url.value, model.value] = [service.url, service.model];
  const element = html("form", { onsubmit, "aria-label": service.title },
    html("h2", {}, service.title),
    labelled("Address", url),
    html("div", { class: "row" }, labelled("Model", model), labelled("Key", key)),
    html("div", { class: "buttons" }, html("button", {}, "Save"), forget, said));
  return { name, element, show };
}

export async function settingsScreen() {
  const { services, players } = await api("settings");
  const showAll = (latest) => forms.forEach((form) => form.show(latest[form.name]));
  const forms = Object.entries(services).map(([name, service]) => serviceForm(name, service, showAll));
  showAll(services);
  const canPlay = players.some((each) => each.player.startsWith("llm"));
  return html("section", { class: "card narrow" },
    html("h1", {}, "Language models"),
    html("p", {}, "A key stays on this computer, and is sent only to the address that it was saved with."),
    !canPlay && html("p", { class: "trouble" }, "To play them, install the extra: pip install '.[llm]'"),
    forms.map((form) => form.element));
}
