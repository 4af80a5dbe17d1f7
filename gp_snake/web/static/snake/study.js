// One study: its variants' median curves as they grow, its statistics, and its runs. In a study with
// benchmarks, the curves and the runs are those of the chosen benchmark.

import { keepFresh, latestOnly, patiently } from "../api.js";
import { html, labelled, setText } from "../dom.js";
import { query, remember } from "../router.js";
import { count } from "../viewer/viewer.js";
import { chart } from "./chart.js";
import { link, options, records, whenChanged } from "./parts.js";

const REFRESH_MS = 3000;

function aboutCurves(study) {
  if (study.has_picture) return "This study was shared without its run folders. These are its stored results.";
  const whose = study.seeds_in_curves ? `first ${study.seeds_in_curves} runs` : "runs";
  const validation = study.curves.length > 1 ? " Validation is of the finished runs, as in study.png." : "";
  return `Each curve is the median of a variant's fittest programs, and its band holds the middle half of the runs.${validation} Training is of the ${whose} that have come that far.`;
}

export async function studyScreen(signal, id) {
  const path = `snake/studies/${encodeURIComponent(id)}`, newest = latestOnly(signal);
  const pathOf = (benchmark) => (benchmark ? `${path}?${new URLSearchParams({ benchmark })}` : path);
  const first = await patiently(signal, pathOf(query().get("benchmark")));
  const curves = chart(signal, { labels: first.labels }), progress = html("span", { class: "progress" }), about = html("small");
  const [statistics, runs] = [html("section", { class: "card" }), html("section", { class: "card" })];
  const metric = html("p", { class: "metric" }), leftOut = html("p", { class: "trouble" });
  const picture = first.has_picture && html("div", { class: "scrolls", tabindex: 0 },
    html("img", { class: "figure", src: `api/${path}/picture`, alt: "The study's curves and final scores" }));
  const chooser = html("select", { name: "benchmark", onchange: choose }), ranks = html("img", { class: "figure ranks", alt: "The variants' mean ranks" });

  const showBenchmarks = whenChanged((names) => chooser.replaceChildren(...options(names)));
  const showTables = whenChanged(({ tables, isRanked, finished }) => {
    statistics.hidden = !tables.length;
    if (isRanked) ranks.src = `api/${path}/ranks?finished=${finished}`;
    statistics.replaceChildren(html("h2", {}, "Statistics"), isRanked ? ranks : "",
      ...tables.map(({ rows, note, title }) => html("div", {}, title && html("h3", {}, title), records(rows), html("small", {}, note))));
  });
  const showRuns = whenChanged(({ variants, benchmark }) => {
    runs.hidden = !variants.length;
    runs.replaceChildren(html("h2", {}, benchmark ? `Runs on ${benchmark}, by seed` : "Runs, by seed"), ...variants.map((variant) =>
      html("div", { class: "buttons seeds" }, html("b", {}, variant.label), variant.runs.map((run) => link(run.seed, `#run/${run.id}`)))));
  });

  function show(study) {
    setText(progress, `${count(study.finished)} of ${count(study.planned)} runs have finished · ${study.folder}`);
    setText(about, aboutCurves(study));
    setText(metric, `The metric${study.benchmark ? ` on ${study.benchmark}` : ""}: ${study.metric}.`);
    setText(leftOut, study.left_out.join("\n"));
    leftOut.hidden = !study.left_out.length;
    showBenchmarks(study.benchmarks);
    chooser.value = study.benchmark;
    curves.show(study.curves);
    showTables({ tables: study.tables, isRanked: study.is_ranked, finished: study.runs_in_tables });
    showRuns({ variants: study.variants, benchmark: study.benchmark });
  }

  async function choose() {
    const own = newest(), chosen = pathOf(chooser.value);
    remember({ benchmark: chooser.value });
    show(await patiently(own, chosen));
    keepFresh(own, chosen, REFRESH_MS, show);
  }

  show(first);
  keepFresh(newest(), pathOf(first.benchmark), REFRESH_MS, show);
  return html("div", { class: "stack study" },
    html("section", { class: "card" }, html("div", { class: "title" }, html("h1", {}, first.name), progress), leftOut,
      first.benchmark && labelled("Benchmark", chooser), curves.element, picture, about, metric),
    runs, statistics);
}
