// The screen for editing a program and seeing what changes. The address holds the screen's whole
// state, so it can be shared.

import { latestOnly, patiently, sleep } from "../api.js";
import { button, html, labelled, setText, setValue } from "../dom.js";
import { addressOf, query, remember } from "../router.js";
import { count, viewer } from "../viewer/viewer.js";
import { editor } from "./editor.js";
import { link, nextSeed, options, waiting, withInterval } from "./parts.js";
import { sizesTable } from "./sizes.js";

const FIRST_PROGRAM = "(if-6 (if-1 l f) (if-2 l r))", TYPING_MS = 350, MOST_CHARACTERS = 15000;
const SIZES = { width: "Width", height: "Height", start_length: "Start length", starvation: "Starves after" };

function scoreLines({ results: [result, began], difference, games_wanted: wanted }) {
  const endings = Object.entries(result.endings).filter(([, games]) => games)
    .map(([name, games]) => `${name} ${((100 * games) / result.games).toFixed(1)}%`);
  const lines = [
    html("p", { class: "mean" }, "Mean length ", withInterval(result.mean_length, result.length_interval)),
    html("small", {}, `${count(result.games)} games, of ${count(Math.round(result.mean_time))} moves on average. Endings: ${endings.join(", ")}.`),
  ];
  const cutShort = `Time cut this score short, at ${count(result.games)} of ${count(wanted)} games. For all of them, use gp-snake simulate.`;
  if (result.games < wanted) lines.push(html("p", { class: "advice cut-short" }, cutShort));
  if (!difference) return lines;
  const { length_difference: value, interval: [low, high] } = difference;
  const verdict = low > 0 ? "Longer" : high < 0 ? "Shorter" : low === high ? "The same" : "Not told apart";
  return [...lines,
    html("p", { class: "difference" }, `${verdict}: `, withInterval(value, [low, high], value > 0 ? "+" : "")),
    html("small", {}, `Game by game, against the program that you began with, which scores ${began.mean_length.toFixed(2)}: `,
      html("code", {}, began.program.length > 90 ? `${began.program.slice(0, 90)}…` : began.program))];
}

const languageHelp = (sensors) => html("details", {}, html("summary", {}, "The language"),
  html("ul", { class: "help" }, [
    ["l  f  r", "turn left, go straight or turn right, and move one cell"],
    ["(proc A B)", "do A, and then B"],
    ["(if C A B)", "with a condition such as danger-ahead, or (and C D), (or C D), (not C)"],
    ["(set-a A)  (clear-a A)", "change the bit a of the memory, and then do A. So do set-b and clear-b for the bit b"],
    ...sensors.map(([name, meaning]) => [`(${name} A B)`, `A for yes, and B for no. ${meaning}`]),
  ].map(([code, meaning]) => html("li", {}, html("code", {}, code), ` ${meaning}`))));

export async function playgroundScreen(signal) {
  const offer = await patiently(signal, "snake/offer"), given = query(), newSignal = latestOnly(signal);
  // A program that replaces the whole text is a new beginning, and is not compared with the old one.
  const text = editor(given.get("program") ?? FIRST_PROGRAM, (isReplaced) => {
    if (isReplaced) began = null;
    indent.hidden = true; // until the server has indented the new text
    refresh(TYPING_MS);
  });
  let began = given.get("began"), rules = given.get("rules") ?? "standard", seed = given.get("seed") ?? "1";

  // Opening a program adds a history entry, so that Back returns to what was typed.
  const open = (program, itsRules) => (location.hash = addressOf("playground", { program, rules: itsRules, seed: seed === "1" ? null : seed }));

  function setRules(chosen, delay = 0) {
    rules = chosen;
    refresh(delay);
  }

  const examples = html("select", { "aria-label": "Open a champion", onchange() {
    const example = offer.programs.find(({ name }) => name === examples.value);
    // Reset the menu here, since choosing the program that is already open does not redraw it.
    examples.value = "";
    open(example.program, example.rules);
  } }, html("option", { value: "" }, "Open a champion…"), options(offer.programs.map(({ name }) => name)));
  const preset = html("select", { onchange: () => setRules(preset.value) }, options(offer.presets));
  const sizes = Object.keys(SIZES).map((name) => html("input", { name, type: "number", min: 1, required: true,
    oninput: () => sizes.every((size) => size.disabled || size.validity.valid) && setRules(rulesOfFields(), TYPING_MS) }));
  const maps = html("select", { onchange: () => setRules(rulesOfFields()) }), ownMap = html("option", {}, "as given");
  maps.append(html("option", { value: "none" }, "none"), ...offer.maps.map(({ name, rows }) => html("option", { value: JSON.stringify(rows) }, name)));
  const start = html("select", { onchange: () => setRules(rulesOfFields()) }, options(["fixed", "random"]));
  const ruleFields = html("fieldset", { class: "fields", disabled: true },
    labelled("Preset", preset), sizes.map((size) => labelled(SIZES[size.name], size)), labelled("Map", maps), labelled("Start", start));

  function rulesOfFields() {
    const hasMap = maps.value !== "none", numbers = sizes.filter(({ name }) => !hasMap || !["width", "height"].includes(name));
    const keys = [`preset: ${preset.value}`, ...numbers.map(({ name, value }) => `${name}: ${value}`), `start: ${start.value}`];
    return `{${keys.join(", ")}${hasMap ? `, map: ${maps.value}` : ""}}`;
  }

  const ruleSummary = html("summary", {}, "Rules");
  const ruleNote = html("small", { hidden: true }, "The program's comment sets the rules. Remove it to choose others.");
  const score = html("div", { class: "score", "aria-live": "polite" }), shown = html("section", { class: "card" }, waiting());
  const player = html("div", { class: "player" }), otherBoards = html("section", { class: "card sizes" });
  const toOriginal = html("p", { class: "advice", hidden: true }, "This published program was evolved under the original rules. ",
    button("Use those rules", () => setRules("original")));
  const indent = button("Indent", () => { location.hash = addressOf("playground", { program: indented, rules, began: began === text.program() ? null : began, seed }); });
  let indented = "";
  const goBack = button("Back to the first", () => open(began, rules)), rebase = button("Begin from this one", () => open(text.program(), rules));

  function showRules({ sizes: values, rules_title: title, brings_rules: bringsRules }) {
    setText(ruleSummary, title ? `Rules: ${title}` : "Rules");
    preset.value = values.preset;
    start.value = values.start ?? "fixed";
    const map = values.map ? JSON.stringify(values.map) : "none";
    if (![...maps.options].some(({ value }) => value === map)) maps.append(Object.assign(ownMap, { value: map }));
    maps.value = map;
    for (const size of sizes) {
      setValue(size, values[size.name]);
      size.disabled = Boolean(values.map) && ["width", "height"].includes(size.name);
    }
    ruleFields.disabled = bringsRules;
    ruleNote.hidden = !bringsRules;
  }

  function showGame(played) {
    rules = played.rules;
    showRules(played);
    const known = offer.programs.find(({ name }) => name === played.player);
    player.replaceChildren(...(known ? [html("h1", {}, known.name), html("p", {}, known.about), html("small", {}, `Under its own rules: ${known.record}`)] : []));
    toOriginal.hidden = !played.needs_original_rules || played.brings_rules;
    indented = [...text.program().match(/;.*$/gm) ?? [], played.indented].join("\n");
    indent.hidden = indented === text.program().trim();
    const another = button("Another game", () => {
      seed = nextSeed(seed);
      refresh().then(() => shown.querySelector(".another")?.focus({ preventScroll: true }));
    }, { class: "another" });
    const extras = [another, link("Play against it", addressOf("play", { program: text.program(), rules, seed }))];
    shown.replaceChildren(viewer(played.game, { playing: true, extras }), html("small", {}, `Game seed ${seed}. ${played.note ?? ""}`),
      html("details", {}, html("summary", {}, `In plain English, ${count(played.nodes)} nodes`), html("pre", {}, played.english)));
  }

  async function refresh(delay = 0) {
    const mine = newSignal(), program = text.program();
    if (program.length > MOST_CHARACTERS) return text.showError(new Error(`The playground takes at most ${count(MOST_CHARACTERS)} characters.`));
    const keep = () => remember({ program, rules, began: began === program ? null : began, seed: seed === "1" ? null : seed });
    score.ariaBusy = shown.ariaBusy = otherBoards.ariaBusy = "true";
    await sleep(delay);
    mine.throwIfAborted();
    keep();
    try {
      showGame(await patiently(mine, "snake/game", "POST", { program, rules, seed }));
      began ??= program; // the first valid program is the one to compare with
      keep();
      text.showError(null);
      shown.ariaBusy = "false";
      goBack.hidden = rebase.hidden = began === program;
      score.replaceChildren(...scoreLines(await patiently(mine, "snake/score", "POST", { program, rules, began })));
      score.ariaBusy = "false";
      otherBoards.replaceChildren(...sizesTable(await patiently(mine, "snake/sizes", "POST", { program, rules })));
    } catch (error) {
      if (error.status === undefined) throw error;
      text.showError(error);
      if (shown.querySelector(".waiting")) shown.replaceChildren();
      for (const part of [score, otherBoards, player]) part.replaceChildren();
      indent.hidden = true;
      // The rules may be what is wrong, so their fields must show them and let them be changed.
      const written = await patiently(mine, "snake/rules", "POST", { program, rules });
      showRules(written);
      ruleBox.open ||= !written.rules_title;
    }
    score.ariaBusy = otherBoards.ariaBusy = "false";
  }

  goBack.hidden = rebase.hidden = indent.hidden = true;
  refresh();
  const ruleBox = html("details", {}, ruleSummary, ruleFields, ruleNote);
  return html("div", { class: "playground" },
    html("section", { class: "card" }, player, text.element, score, toOriginal, html("div", { class: "buttons" }, goBack, rebase, indent, examples), ruleBox, languageHelp(offer.sensors)),
    html("div", { class: "stack" }, shown, otherBoards));
}
