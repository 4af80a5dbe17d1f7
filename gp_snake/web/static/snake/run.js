// One run: its curves as they grow, and any generation's best at play.

import { api, keepFresh, latestOnly, patiently } from "../api.js";
import { button, html, notify, setText } from "../dom.js";
import { addressOf, query, remember } from "../router.js";
import { litTree } from "../viewer/tree.js";
import { count, viewer } from "../viewer/viewer.js";
import { chart } from "./chart.js";
import { badge, link, nextSeed, table, waiting, whenChanged } from "./parts.js";

const REFRESH_MS = 1000;

function programCard(best, heading, seed, onAnother) {
  const { game, editable } = best;
  const links = editable ? [link("Edit it", addressOf("playground", { ...editable, seed })), link("Play against it", addressOf("play", { ...editable, seed }))] : [];
  return [
    html("h2", {}, heading),
    game ? viewer(game, { playing: true, extras: [button("Another game", onAnother, { class: "another" }), ...links, html("small", {}, `Game seed ${seed}`)] })
      : best.tree && litTree(best.tree).element,
    best.shown_nodes < best.nodes && html("small", {}, `The tree is simplified exactly, from ${count(best.nodes)} nodes to ${count(best.shown_nodes)}.`),
    best.note && html("small", {}, best.note),
    html("details", {}, html("summary", {}, `The program, ${count(best.nodes)} nodes`),
      html("pre", { class: "program" }, best.program), best.english && html("pre", {}, best.english)),
  ].filter(Boolean);
}

export async function runScreen(signal, id) {
  const path = `snake/runs/${encodeURIComponent(id)}`, newSignal = latestOnly(signal);
  let run = await patiently(signal, path), seed = query().get("seed") ?? "1";
  // The generation that the user has picked. Without one, the champion or the latest best is shown.
  let picked = /^\d{1,9}$/.test(query().get("generation")) ? Number(query().get("generation")) : null;
  let shownByItself = null; // "champion" or "latest"

  const curves = chart(signal, (generation, isFinal) => (isFinal ? pick(generation) : point(generation)));
  const field = html("input", { type: "number", min: 0, required: true, onchange: () => field.reportValidity() && pick(field.valueAsNumber) });
  const unpick = button("", () => pick(null)), picker = html("div", { class: "buttons picker" },
    html("label", { title: "Or pick a point on the curve" }, "Generation ", field), unpick);
  const [title, actions, result] = [html("div", { class: "title" }), html("div", { class: "buttons" }), html("section", { class: "card" })];
  const progress = html("span", { class: "progress" }), trouble = html("p", { class: "trouble" });
  const program = html("section", { class: "card best" });

  function point(generation) {
    curves.mark((generation = Math.min(generation, run.generation ?? generation)));
    field.value = generation;
    return generation;
  }

  function pick(generation) {
    picked = generation === null ? null : point(generation);
    return showProgram();
  }

  async function showProgram() {
    remember({ generation: picked, seed: seed === "1" ? null : seed });
    const isChampion = picked === null && run.champion, mine = newSignal();
    shownByItself = isChampion ? "champion" : "latest";
    const generation = point(picked ?? run.champion?.generation ?? run.generation);
    program.ariaBusy = "true";
    if (!program.querySelector("h2")) program.replaceChildren(waiting());
    try {
      const best = await patiently(mine, `${path}/best?${new URLSearchParams(isChampion ? { seed } : { generation, seed })}`);
      const heading = isChampion ? `The champion, from generation ${count(generation)}`
        : `The best of generation ${count(generation)}: ${run.measure} ${best.training_score} in training`;
      program.replaceChildren(...programCard(best, heading, seed, () => {
        seed = nextSeed(seed);
        pick(isChampion ? null : generation).then(() => program.querySelector(".another")?.focus({ preventScroll: true }));
      }));
    } catch (error) {
      if (error.status === undefined) throw error;
      program.replaceChildren(html("p", { class: "trouble" }, error.message));
    }
    program.ariaBusy = "false";
  }

  const act = (action, body = {}) => async ({ target }) => {
    notify(null);
    target.disabled = true;
    show(await api(`${path}/${action}`, "POST", body).finally(() => (target.disabled = false)));
  };

  const showState = whenChanged(({ state, canResume }) => {
    title.replaceChildren(html("h1", {}, `${run.name}, seed ${run.seed}`), badge(state), progress);
    actions.replaceChildren(...(run.study ? [link("Its study", `#study/${run.study}`)] : [
      state === "running" && button("Stop", act("stop")),
      canResume && button("Resume", act("resume"), { class: "primary" }),
      state === "stopped" && button("Choose its champion now", act("resume", { finish: true })),
    ].filter(Boolean)));
  });

  const showResult = whenChanged((champion) => {
    result.hidden = !champion;
    if (champion) result.replaceChildren(html("h2", {}, `The champion on ${champion.heading}`), table(champion.rows, false));
  });

  function show(latest) {
    run = latest;
    showState({ state: run.state, canResume: run.can_resume });
    showResult(run.champion);
    const hasBegun = run.generation !== null;
    setText(progress, hasBegun ? `Generation ${count(run.generation)} of ${count(run.last)} · ${run.folder}` : `No generation is logged · ${run.folder}`);
    setText(trouble, run.trouble ?? "");
    setText(unpick, run.champion ? "Champion" : "Latest");
    trouble.hidden = !run.trouble;
    picker.hidden = !hasBegun;
    program.hidden = !hasBegun && !run.champion;
    field.max = run.generation;
    curves.show(run.curves);
    const hasNewChampion = picked === null && run.champion && shownByItself === "latest";
    if (!program.hidden && (!shownByItself || hasNewChampion)) showProgram();
  }

  show(run);
  keepFresh(signal, path, REFRESH_MS, show);
  return html("div", { class: "stack" },
    html("section", { class: "card" }, html("div", { class: "spread" }, title, html("div", { class: "buttons" }, actions, picker)), trouble, curves.element),
    program, result);
}
