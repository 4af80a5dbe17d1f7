// One study: its variants' median curves as they grow, its statistics, and its runs.

import { keepFresh, patiently } from "../api.js";
import { html, setText } from "../dom.js";
import { count } from "../viewer/viewer.js";
import { chart } from "./chart.js";
import { link, table, whenChanged } from "./parts.js";

const REFRESH_MS = 3000;

function aboutCurves(study) {
  if (study.has_picture) return "This study was shared without its run folders. These are its stored results.";
  const whose = study.seeds_in_curves ? `first ${study.seeds_in_curves} runs` : "runs";
  const validation = study.curves.length > 1 ? " Validation is of the finished runs, as in study.png." : "";
  return `Each curve is the median of a variant's fittest programs.${validation} Training is of the ${whose} that have come that far.`;
}

export async function studyScreen(signal, id) {
  const path = `snake/studies/${encodeURIComponent(id)}`, first = await patiently(signal, path);
  const curves = chart(signal, { labels: first.labels }), progress = html("span", { class: "progress" }), about = html("small");
  const [statistics, runs] = [html("section", { class: "card" }), html("section", { class: "card" })];
  const metric = html("p", { class: "metric" }), leftOut = html("p", { class: "trouble" });
  const picture = first.has_picture && html("div", { class: "scrolls", tabindex: 0 },
    html("img", { class: "figure", src: `api/${path}/picture`, alt: "The study's curves and final scores" }));

  const showTables = whenChanged((tables) => {
    statistics.hidden = !tables.length;
    statistics.replaceChildren(html("h2", {}, "Statistics"), metric, ...tables.map(({ rows, note }) => html("div", {}, table(rows), html("small", {}, note))));
  });
  const showRuns = whenChanged((variants) => {
    runs.hidden = !variants.length;
    runs.replaceChildren(html("h2", {}, "Runs, by seed"), ...variants.map((variant) =>
      html("div", { class: "buttons seeds" }, html("b", {}, variant.label), variant.runs.map((run) => link(run.seed, `#run/${run.id}`)))));
  });

  function show(study) {
    setText(progress, `${count(study.finished)} of ${count(study.planned)} runs have finished · ${study.folder}`);
    setText(about, aboutCurves(study));
    setText(metric, `The metric: ${study.metric}.`);
    setText(leftOut, study.left_out.join("\n"));
    leftOut.hidden = !study.left_out.length;
    curves.show(study.curves);
    showTables(study.tables);
    showRuns(study.variants);
  }

  show(first);
  keepFresh(signal, path, REFRESH_MS, show);
  return html("div", { class: "stack study" },
    html("section", { class: "card" }, html("div", { class: "title" }, html("h1", {}, first.name), progress), leftOut, curves.element, picture, about),
    statistics, runs);
}
