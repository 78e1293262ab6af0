// The first view: a table for each set of cases, the demonstration curves, and published figures.
"use strict";

// Kept outside the view, so that coming back from a run finds it as it was left.
const board = { cases: null, subset: "all", query: "", order: { key: "macro_f1", descending: true } };

const CASE_COUNTS = {
  unreadable: "unreadable",
  refused: "refused",
  filtered: "filtered",
  cut_off: "cut off",
  too_long: "too long",
  shortened: "shortened",
  replaced: "with a demonstration replaced",
  restated: "restated",
  guessed: "guessed",
  placeholder: "with the placeholder",
};

const casesOf = (row) => `${row.dataset} · ${row.split}`;
const isMeasured = (league) => league.rows[0].source === "measured";

function settingsOf(row) {
  const seed = isShown(row.seed) && `seed ${row.seed}`;
  return [row.strategy, row.template, row.decode, row.variant, seed, row.differs].filter(Boolean).join(" · ");
}

const standingMark = (row) => row.standing !== "" && el("span.kind.standing", {}, row.standing);

// A share of 0% says something, and a count of 0 does not.
function countsOf(row) {
  const counts = Object.entries(CASE_COUNTS).filter(([key]) => row[key] > 0);
  return [
    ...counts.map(([key, words]) => `${counted(row[key], "case")} ${words}`),
    isShown(row.escalated) && `${percent(row.escalated)}% escalated`,
    isShown(row.shortlist_recall) && `shortlist recall ${percent(row.shortlist_recall)}%`,
  ].filter(Boolean);
}

function leaderboardView(summary) {
  const measured = summary.leagues.filter(isMeasured).flatMap((league) => league.rows);
  const names = distinct([...measured, ...summary.leagues.map((league) => league.rows[0])].map(casesOf));
  const runsOn = (name) => measured.filter((row) => row.subset === "all" && casesOf(row) === name).length;
  board.cases ??= [...names].sort((a, b) => runsOn(b) - runsOn(a))[0];

  const [controls, body] = [el("div.controls"), el("div")];
  const onCases = () => summary.leagues.filter((league) => casesOf(league.rows[0]) === board.cases);

  function change(settings, redraw = drawBody) {
    Object.assign(board, settings);
    redraw();
  }

  function drawAll() {
    const subsets = distinct(onCases().map((league) => league.rows[0].subset));
    if (!subsets.includes(board.subset)) board.subset = "all";
    fill(
      controls,
      choice("Dataset", names.map((name) => [name, name]), board.cases, (cases) => change({ cases }, drawAll)),
      choice("Subset", subsets.map((name) => [name, name]), board.subset, (subset) => change({ subset })),
      search("Filter", board.query, (query) => change({ query })),
    );
    drawBody();
  }

  function drawBody() {
    const fits = (row) => mentions([row.run, row.model, row.method, settingsOf(row), row.standing], board.query);
    const leagues = onCases().filter((league) => league.rows[0].subset === board.subset);
    const published = leagues.find((league) => !isMeasured(league))?.rows ?? [];
    const drawn = board.order.key in METRICS ? board.order.key : "macro_f1";
    const endsOf = (row) => [row[drawn], row[`${drawn}_low`], row[`${drawn}_high`]];
    const ends = leagues.flatMap((league) => league.rows.flatMap(endsOf)).filter(isShown);
    const axis = axisAround(ends.length ? ends : [0, 100]); // one for all tables, so that they compare
    const sections = leagues.flatMap((league) => {
      const rows = league.rows.filter(fits);
      if (!rows.length) return [];
      const table = leagueTable(league.title, rows, summary.standings, drawn, axis, (order) => change({ order }));
      if (!isMeasured(league)) return [table];
      return [curvesCard(rows, league.rows, rows[0].limit ? [] : published, summary.families), table];
    });
    fill(body, sections.length ? sections : hint("No row fits the filter."));
  }

  drawAll();
  return [controls, body, unscoredRuns(summary.runs.filter((run) => !run.subsets))];
}

function leagueTable(title, rows, standings, drawn, axis, onSort) {
  const measured = rows[0].source === "measured";
  const metrics = Object.keys(METRICS).filter((metric) => rows.some((row) => isShown(row[metric])));
  const model = (row) => [
    measured ? el("a", { href: runLink(row.run), title: row.run }, row.model) : row.model,
    standingMark(row),
    el("small", {}, [settingsOf(row), row.note, measured && row.run.slice(-8)].filter(Boolean).join(" · ")),
  ];
  const problems = (row) => [whole(row.unanswered), countsOf(row).map((words) => el("small.warning", {}, words))];
  const blocks = standings.map(([standing, heading]) => ({ heading, rows: rows.filter((row) => row.standing === standing) }));
  const columns = [
    { key: "model", title: "Model", text: true, value: (row) => row.model, cell: model },
    { key: "method", title: "Method", text: true, value: (row) => row.method, cell: (row) => el("span.whole", {}, row.method) },
    metrics.includes(drawn) && {
      title: `${METRICS[drawn]}, ${axis.low} to ${axis.high}`,
      text: true,
      cell: (row) => intervalPlot(row, drawn, axis),
    },
    ...metrics.map((key) => ({
      key,
      title: METRICS[key],
      value: (row) => row[key],
      cell: (row) => score(row[key], row[`${key}_low`], row[`${key}_high`]),
    })),
    measured && { key: "unanswered", title: "Unanswered", value: (row) => row.unanswered, cell: problems },
  ];
  return el(
    `section.${rows[0].source}`,
    {},
    el("h2", {}, title),
    hint(
      measured
        ? "Percentages with 95% intervals. Choose a heading to sort, or a model to see its errors."
        : "As the papers print them. They were not measured here, and are not ranked with the runs.",
    ),
    tableOfBlocks(columns.filter(Boolean), blocks.filter((block) => block.rows.length), board.order, onSort),
  );
}

function intervalPlot(row, metric, axis) {
  const along = (value) => (isShown(value) ? (100 * (value - axis.low)) / (axis.high - axis.low) : null);
  const [value, low, high] = [row[metric], row[`${metric}_low`], row[`${metric}_high`]].map(along);
  return el(
    "span.interval",
    {},
    isShown(low) && el("i", { style: `left:${low}%;width:${high - low}%` }),
    isShown(value) && el("b", { style: `left:${value}%` }),
  );
}

function unscoredRuns(runs) {
  const item = (run) => el("li", {}, el("a", { href: runLink(run.name) }, run.name));
  return runs.length > 0 && card("unscored", "Runs on cases without labels", el("ul", {}, runs.map(item)));
}
