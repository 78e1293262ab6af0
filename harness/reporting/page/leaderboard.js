// The first view: for one dataset, the tables, the demonstration curves, or score against cost.
"use strict";

const VIEWS = { scores: "Scores", curves: "Curves", cost: "Cost" };
const NOTHING = {
  scores: "No row fits the filter.",
  curves: "No curve here. It takes one model at two numbers of demonstrations, as --suite llm-fewshot has.",
  cost: "No run here has a cost. A run has one if harness run was given its model's --price.",
};
const BOARD_KEYS = ["dataset", "subset", "view", "score", "filter", "seeds", ...SORT_KEYS];

const datasetOf = (row) => `${row.dataset} ${row.split}`;

// The way back leads to the leaderboard as it was left.
let lastBoard = {};
function leaderboardLink(dataset) {
  return el("p.back", {}, el("a", { href: linkTo(lastBoard.dataset === dataset ? lastBoard : { dataset }) }, "← Leaderboard"));
}

function leaderboardView(summary) {
  const newestFirst = [...summary.runs].sort((a, b) => b.date.localeCompare(a.date));
  const scored = newestFirst.filter((run) => run.scores);
  const names = distinct([...scored, ...summary.leagues.map((league) => league.rows[0])].map(datasetOf));
  // The address names the dataset, so that a link still means the same after the next run.
  if (!address().dataset) history.replaceState(null, "", linkWith({ dataset: names[0] }));
  const onDataset = () => summary.leagues.filter((league) => datasetOf(league.rows[0]) === address().dataset);
  const subsets = () => distinct(["all", ...onDataset().map((league) => league.rows[0].subset)]);
  const chosenView = () => chosen("view", Object.keys(VIEWS));
  const hasSeeds = () => chosenView() === "scores" && onDataset().some((league) => league.pooled.length < league.rows.length);

  function tab([view, title]) {
    const attributes = { href: linkWith({ view }), "aria-current": view === chosenView() && "page", "data-key": view };
    return el("a", attributes, title);
  }

  function body() {
    lastBoard = address();
    if (!onDataset().length) return gap(`This report has no dataset "${address().dataset}". Choose one above.`);
    const view = chosenView();
    const leagues = onDataset().filter((league) => league.rows[0].subset === chosen("subset", subsets()));
    const fits = (row) => mentions([row.run, row.runs, row.model, row.method, settingsOf(row), row.standing], address().filter);
    const isPooled = view === "scores" && address().seeds !== "each";
    const kept = leagues.map((league) => [league, (isPooled ? league.pooled : league.rows).filter(fits)]).filter(([, rows]) => rows.length);
    const orNothing = (sections) => (sections.some(Boolean) ? sections : hint(NOTHING[view]));
    if (view !== "scores") return later(Promise.all(kept.map((pair) => leagueCharts(...pair, view))).then(orNothing));
    const axis = axisAround(leagues.flatMap((league) => league.rows), chosenMetric()); // one for all, so that they compare
    return orNothing(kept.map((pair) => leagueTable(...pair, summary.standings, axis)));
  }

  const [newest] = newestFirst;
  return [
    el(
      "div.controls",
      {},
      region(BOARD_KEYS, () => Object.entries(VIEWS).map(tab), el("nav.tabs")),
      menu("dataset", "Dataset", asOptions(names), { usual: "", clears: ["subset"] }),
      region(["dataset"], () => menu("subset", "Subset", asOptions(subsets()))),
      metricMenu(SORT_KEYS),
      region(["dataset", "view"], () => hasSeeds() && menu("seeds", "Seeds", [["", "mean ± sd"], ["each", "a row each"]]), el("div.optional")),
      field("filter", "Filter"),
    ),
    newest?.date ? hint("Newest run: ", el("a", { href: linkTo({ run: newest.name }) }, `${datasetOf(newest)} · ${runTitle(newest)}`)) : null,
    region(BOARD_KEYS, body),
    unscoredRuns(summary.runs.filter((run) => !run.scores)),
    card("glossary", "Terms", terms(GLOSSARY)),
  ];
}

function unscoredRuns(runs) {
  const item = (run) => el("li", {}, el("a", { href: linkTo({ run: run.name }) }, run.name));
  return runs.length > 0 && card("unscored", "Runs on cases without labels", el("ul", {}, runs.map(item)));
}
