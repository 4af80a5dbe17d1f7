// The screen of one run: its curves as they grow, and a game of any generation's best program.

import { api, keepFresh, latestOnly, patiently } from "../api.js";
import { button, html, notify, setText, setValue } from "../dom.js";
import { addressOf, query, remember } from "../router.js";
import { litTree } from "../viewer/tree.js";
import { count, viewer } from "../viewer/viewer.js";
import { archivePanel } from "./archive.js";
import { chart } from "./chart.js";
import { badge, link, nextSeed, table, waiting, whenChanged } from "./parts.js";

const REFRESH_MS = 1000, ARCHIVE_MS = 2000;
// While a run is going on, its latest best program plays this long before a newer one replaces it.
const FOLLOW_MS = 8000;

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
      html("pre", { class: "program", tabindex: 0 }, best.indented), best.english && html("pre", {}, best.english)),
  ].filter(Boolean);
}

export async function runScreen(signal, id) {
  const path = `snake/runs/${encodeURIComponent(id)}`, newSignal = latestOnly(signal);
  let run = await patiently(signal, path), seed = query().get("seed") ?? "1";
  // What the user has picked: a generation, or a member of the archive. If nothing is picked, the
  // page shows the latest best program, or the champion once there is one.
  let picked = /^\d{1,9}$/.test(query().get("generation")) ? { generation: Number(query().get("generation")) } : null;
  picked ??= query().has("member") ? { member: query().get("member") } : null;
  let shown = null, shownAt = 0, isLoading = false, wasAhead = false;

  const curves = chart(signal, { onPick: (generation) => pick({ generation }) });
  const archive = archivePanel(signal, async (member) => {
    await pick({ member });
    program.scrollIntoView({ block: "nearest" });
  });
  const showArchive = (answer) => archive.show(answer.archive);
  const rememberPick = () => remember({ generation: picked?.generation, member: picked?.member, seed: seed === "1" ? null : seed });
  const field = html("input", { type: "number", min: 0, required: true, onchange: () => field.reportValidity() && pick({ generation: field.valueAsNumber }) });
  const unpick = button("", () => pick(null)), picker = html("div", { class: "buttons picker" },
    html("label", { title: "Or pick a point on the curve" }, "Generation ", field), unpick);
  const [title, actions] = [html("div", { class: "title" }), html("div", { class: "buttons" })];
  const [result, facts] = [html("section", { class: "card" }), html("section", { class: "card facts" })];
  const progress = html("span", { class: "progress" }), trouble = html("p", { class: "trouble" });
  // A user who touches the replay is studying that program, so a newer one must not replace it.
  function keepShown() {
    if (shown?.generation !== undefined && !shown.champion) picked ??= shown;
    rememberPick();
  }
  const program = html("section", { class: "card best", onpointerdown: keepShown, onkeydown: keepShown });

  const followed = () => (run.champion ? { champion: run.champion.program, generation: run.champion.generation } : { generation: run.generation });

  function pick(choice) {
    const isBeyond = choice?.generation > run.generation && run.generation !== null;
    picked = isBeyond ? { generation: run.generation } : choice;
    return showProgram();
  }

  async function viewOf({ champion, generation, member }, mine) {
    const heading = archive.mark(member);
    if (member) return [await patiently(mine, `${path}/member`, "POST", { program: member, seed }), heading];
    const best = await patiently(mine, `${path}/best?${new URLSearchParams(champion ? { seed } : { generation, seed })}`);
    return [best, champion ? `The champion, from generation ${count(generation)}`
      : `The best of generation ${count(generation)}: ${run.measure} ${best.training_score} in training`];
  }

  async function showProgram() {
    rememberPick();
    const mine = newSignal();
    [shown, isLoading] = [picked ?? followed(), true];
    curves.mark(shown.generation ?? null);
    setValue(field, shown.generation ?? "");
    program.ariaBusy = "true";
    if (!program.querySelector("h2")) program.replaceChildren(waiting());
    try {
      program.replaceChildren(...programCard(...(await viewOf(shown, mine)), seed, () => {
        seed = nextSeed(seed);
        showProgram().then(() => program.querySelector(".another")?.focus({ preventScroll: true }));
      }));
    } catch (error) {
      if (error.status === undefined) throw error;
      program.replaceChildren(html("p", { class: "trouble" }, error.message));
    }
    program.ariaBusy = "false";
    [shownAt, isLoading] = [Date.now(), false];
  }

  function isOutdated() {
    if (!shown) return true;
    if (picked || JSON.stringify(shown) === JSON.stringify(followed())) return false;
    const isFollowingGenerations = run.state === "running" && !shown.champion;
    return !isFollowingGenerations || (!isLoading && Date.now() - shownAt > FOLLOW_MS);
  }

  const act = (action, body = {}) => async ({ target }) => {
    notify(null);
    target.disabled = true;
    show(await api(`${path}/${action}`, "POST", body).finally(() => (target.disabled = false)));
  };

  const showState = whenChanged(({ name, state, canResume }) => {
    title.replaceChildren(html("h1", {}, name), badge(state), progress);
    actions.replaceChildren(...(run.study ? [link("Its study", addressOf(`study/${run.study}`, { benchmark: run.benchmark }))] : [
      state === "running" && button("Stop", act("stop")),
      canResume && button("Resume", act("resume"), { class: "primary" }),
      state === "stopped" && button("Choose its champion now", act("resume", { finish: true })),
    ].filter(Boolean)));
  });

  const showResult = whenChanged((champion) => {
    result.hidden = !champion;
    if (!champion) return;
    const tests = champion.tests.length ? [html("h2", {}, "Its tests, which played no part in choosing it"), table(champion.tests, false)] : [];
    result.replaceChildren(html("h2", {}, `The champion on ${champion.heading}`), table(champion.rows, false), ...tests);
  });
  const showFacts = whenChanged((rows) => facts.replaceChildren(html("h2", {}, "The run"), table(rows, false)));

  function show(latest) {
    if (latest.identity !== run.identity) { // another run has taken this one's folder
      shown = null;
      picked = picked?.member ? null : picked;
      archive.show(null);
    }
    run = latest;
    // A generation that the run has yet to reach is asked for again once it is there.
    if (wasAhead && picked?.generation <= run.generation) shown = null;
    wasAhead = picked?.generation > (run.generation ?? -1);
    showState({ name: `${run.name}${run.variant ? `: ${run.variant}` : ""}, seed ${run.seed}`, state: run.state, canResume: run.can_resume });
    showResult(run.champion);
    showFacts(run.facts);
    const hasBegun = run.generation !== null;
    const isCutShort = run.why_it_stopped && run.generation < run.last, reason = isCutShort ? `. ${run.why_it_stopped.replace(/\.$/, "")}` : "";
    setText(progress, `${hasBegun ? `Generation ${count(run.generation)} of ${count(run.last)}${reason}` : "No generation is logged"} · ${run.folder}`);
    setText(trouble, run.trouble ?? "");
    setText(unpick, run.champion ? "Champion" : "Latest");
    trouble.hidden = !run.trouble;
    picker.hidden = !hasBegun;
    program.hidden = !hasBegun && !run.champion;
    field.max = run.generation;
    curves.show(run.curves);
    if (!program.hidden && isOutdated()) showProgram();
  }

  if (picked?.member) showArchive(await patiently(signal, `${path}/archive`)); // for the member's heading
  else patiently(signal, `${path}/archive`).then(showArchive);
  show(run);
  keepFresh(signal, path, REFRESH_MS, show);
  keepFresh(signal, `${path}/archive`, ARCHIVE_MS, showArchive);
  return html("div", { class: "stack" },
    html("section", { class: "card" }, html("div", { class: "spread" }, title, html("div", { class: "buttons" }, actions, picker)), trouble, curves.element),
    archive.element, program, html("div", { class: "halves" }, result, facts));
}
