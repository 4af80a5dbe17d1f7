// The screen for starting a run, and for opening a run, a study or a shipped program.

import { api, keepFresh, patiently } from "../api.js";
import { html, labelled, notify, setText } from "../dom.js";
import { addressOf } from "../router.js";
import { count } from "../viewer/viewer.js";
import { badge, link, options, whenChanged } from "./parts.js";

const REFRESH_MS = 2000;

function startForm({ configs, selections, presets, most }) {
  const number = (name, min) => html("input", { name, type: "number", min, max: most[name], required: true });
  const fields = {
    config: html("select", { name: "config", onchange: fill }, options(configs.map(({ name }) => name))),
    population: number("population", 1),
    generations: number("generations", 0),
    games: number("games", 1),
    selection: html("select", { name: "selection" }, options(selections)),
    rules: html("select", { name: "rules", onchange: describe }, html("option", { value: "" }, "As described"), options(presets)),
    seed: html("input", { name: "seed", inputmode: "numeric", pattern: "\\s*\\d{1,19}\\s*", placeholder: "random" }),
  };
  const about = html("small", { class: "about" }), start = html("button", { class: "primary" }, "Start");

  const chosenConfig = () => configs.find(({ name }) => name === fields.config.value);

  function describe() {
    setText(about, `${chosenConfig().about} Rules: ${fields.rules.value || chosenConfig().rules_in_words}.`);
  }

  function fill() {
    const config = chosenConfig();
    for (const name of Object.keys(fields).filter((each) => each in config)) fields[name].value = config[name];
    fields.population.min = config.least_population;
    fields.rules.value = "";
    describe();
  }

  async function submit(event) {
    event.preventDefault();
    notify(null);
    start.disabled = true;
    const wanted = Object.entries(fields).map(([name, field]) => [name, field.value.trim() || null]);
    const { id } = await api("snake/runs", "POST", Object.fromEntries(wanted)).finally(() => (start.disabled = false));
    location.hash = `run/${id}`;
  }

  fields.config.value = "strides";
  fill();
  return html("form", { class: "card", onsubmit: submit },
    html("h2", {}, "Evolve a snake"),
    html("div", {}, labelled("Config", fields.config), about),
    html("div", { class: "pairs" },
      labelled("Population", fields.population), labelled("Generations", fields.generations),
      labelled("Games for each", fields.games), labelled("Selection", fields.selection),
      labelled("Rules", fields.rules), labelled("Seed", fields.seed)),
    start);
}

function entryRow(entry) {
  const { id, folder, name, trouble, is_study: isStudy } = entry;
  const title = (text) => html("span", {}, html("b", {}, text), html("small", {}, folder));
  if (trouble) return html("li", {}, html("div", {}, title("Cannot be opened"), html("small", { class: "fault" }, trouble)));
  if (isStudy) {
    return html("li", {}, html("a", { href: `#study/${id}` }, title(name), `${count(entry.finished)} of ${count(entry.planned)} runs`));
  }
  const isOver = entry.state === "finished";
  const progress = isOver ? "" : `generation ${count(entry.generation ?? 0)} of ${count(entry.last)}`;
  const score = entry.score === null ? "" : `${isOver ? "champion's" : "best"} ${entry.measure} ${Number(entry.score.toPrecision(4))}`;
  return html("li", {}, html("a", { href: `#run/${id}` }, title(`${name}, seed ${entry.seed}`),
    html("span", { class: "facts" }, html("span", {}, score, html("small", {}, progress)), badge(entry.state))));
}

export async function shelfScreen(signal) {
  const [offer, shelf] = await Promise.all([patiently(signal, "snake/offer"), patiently(signal, "snake/shelf")]);
  const [runs, studies] = ["Runs", "Studies"].map((label) => html("ul", { class: "entries", "aria-label": label }));
  const note = html("small"), studyCard = html("section", { class: "card" }, html("h2", {}, "Studies"), studies);
  const show = whenChanged(({ entries, more, places }) => {
    runs.replaceChildren(...entries.filter((entry) => !entry.is_study).map(entryRow));
    studies.replaceChildren(...entries.filter((entry) => entry.is_study).map(entryRow));
    studyCard.hidden = !studies.children.length;
    const where = `${runs.children.length ? "From" : "There is no run yet in"} ${places.map((place) => (place === "." ? "the current folder" : place)).join(", ")}.`;
    setText(note, `${where} Add a folder with gp-snake serve --runs DIR.${more ? ` ${count(more)} older ones are not listed.` : ""}`);
  });
  show(shelf);
  keepFresh(signal, "snake/shelf", REFRESH_MS, show);
  return html("div", { class: "columns" },
    html("div", { class: "stack" }, startForm(offer),
      html("section", { class: "card" }, html("h2", {}, "Or watch a player"),
        html("div", { class: "buttons" }, offer.programs.map(({ name, about, program, rules }) =>
          link(name, addressOf("playground", { program, rules }), { title: about }))))),
    html("div", { class: "stack" }, html("section", { class: "card" }, html("h2", {}, "Runs"), runs, note), studyCard));
}
