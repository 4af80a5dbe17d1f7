// Addresses, model names and keys of the language models.

import { api, patiently } from "../api.js";
import { button, html, labelled, notify } from "../dom.js";

const KEY_STATES = { stored: "Saved for this address", environment: "From the environment" };

function serviceForm(name, service, showAll) {
  const url = html("input", { type: "url", placeholder: "http://localhost:8000/v1", spellcheck: "false" });
  const model = html("input", { spellcheck: "false" });
  const key = html("input", { type: "password", autocomplete: "off" });
  const regions = html("select", { onchange: () => (url.value = regions.value) },
    Object.entries(service.regions).map(([region, address]) => html("option", { value: address }, region)));
  const said = html("span", { role: "status" });
  const forget = button("Forget key", async () => {
    showAll(await api("keys/forget", "POST", { url: service.url }));
    said.textContent = "The key is forgotten.";
  });
  let isEdited = false; // whether a field was edited since the last save was sent

  function oninput() {
    isEdited = true;
    said.textContent = "";
  }

  async function save(setting) {
    said.textContent = "";
    notify(null);
    isEdited = false;
    const latest = await api(`services/${name}`, "PUT", setting), saved = latest.services[name];
    const hasLeftKey = service.key === "stored" && saved.url !== service.url && saved.key !== "stored";
    if (!isEdited) {
      [url.value, model.value, key.value] = [saved.url, saved.model, ""];
      said.textContent = hasLeftKey ? "Saved, without a key: yours stays with the earlier address. Enter it again to use it here." : "Saved.";
    }
    showAll(latest); // two presets may share an address, and so a key
  }

  function show(latest) {
    service = latest;
    key.placeholder = KEY_STATES[service.key] ?? "None";
    regions.value = url.value;
    forget.hidden = service.key !== "stored";
  }

  const onsubmit = (event) => {
    event.preventDefault();
    return save({ url: url.value, model: model.value, key: key.value.trim() || null });
  };
  [url.value, model.value] = [service.url, service.model];
  const element = html("form", { onsubmit, oninput, "aria-label": service.title },
    html("h2", {}, service.title),
    regions.length && labelled("Region of your key", regions),
    labelled("Address", url),
    html("div", { class: "row" }, labelled("Model", model), labelled("Key", key)),
    html("div", { class: "buttons" }, html("button", {}, "Save"), forget, said));
  return { name, element, show };
}

export async function settingsScreen(signal) {
  const settings = await patiently(signal, "settings"), { services, players } = settings;
  const spareKeys = html("ul", { class: "games" });

  function showAll(latest) {
    for (const form of forms) form.show(latest.services[form.name]);
    spareKeys.replaceChildren(...latest.spare_keys.map((url) => html("li", {}, html("p", {}, `A key is also kept for ${url}`),
      button("Forget it", async () => showAll(await api("keys/forget", "POST", { url }))))));
  }

  const forms = Object.entries(services).map(([name, service]) => serviceForm(name, service, showAll));
  showAll(settings);
  const canPlay = players.some((each) => each.player.startsWith("llm"));
  return html("section", { class: "card narrow" },
    html("h1", {}, "Language models"),
    html("p", {}, "A key stays on this computer, and is sent only to the address that it was saved with."),
    !canPlay && html("p", { class: "trouble" }, "To play them, install the extra: pip install '.[llm]'"),
    forms.map((form) => form.element), spareKeys);
}
