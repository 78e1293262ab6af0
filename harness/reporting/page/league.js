// One league of the leaderboard: its table, or its charts.
"use strict";

const MINOR = ["macro_p", "macro_r", "ceiling"];
const CHART_HINTS = {
  curves:
    "Each dot is a run, with its 95% interval, and the line is the mean of the seeds. " +
    "The level lines are the best standard trained models. Choose a dot to open its run.",
  cost: "Standard runs that have a price, and trained models at no cost, with 95% intervals. The line is the best score to be had for the money.",
};

const isMeasured = (league) => league.rows[0].source === "measured";

// Round ends that take in every score and interval.
function axisAround(rows, metric) {
  const values = rows.flatMap((row) => [row[metric], row[`${metric}_low`], row[`${metric}_high`]]).filter(isShown);
  const low = Math.min(90, Math.floor(Math.min(...values) / 10) * 10);
  return { low, high: Math.max(low + 10, Math.ceil(Math.max(...values) / 10) * 10) };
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

// A narrow screen drops the `minor` columns, then the `spare` ones, and so keeps the name beside the chosen score.
function leagueTable(league, rows, standings, axis) {
  const [measured, drawn] = [isMeasured(league), chosenMetric()];
  const has = (key) => rows.some((row) => isShown(row[key]) && row[key] !== "");
  const latency = (row) => isShown(row.latency_median) && [figure(row.latency_median), el("small", {}, `95th ${figure(row.latency_p95)}`)];
  const runLink = (name, text) => el("a", { href: linkTo({ run: name }), title: name }, text);
  const seedLink = (row) => [runLink(row.run, isShown(row.seed) ? `seed ${row.seed}` : shortHash(row.run)), " "];
  const model = (row) => [
    measured && !row.runs ? runLink(row.run, row.model) : row.model,
    standingMark(row),
    el("span.narrow", {}, ` ${row.method}`),
    el("small", {}, joined([settingsOf(row), row.note, measured && !row.runs && shortHash(row.run)])),
    row.runs && el("small.seeds", {}, league.rows.filter((one) => row.runs.includes(one.run)).sort((a, b) => a.seed - b.seed).map(seedLink)),
    el("small.warning", {}, joined(countsOf(row))),
  ];
  const sorting = (key, title) => ({ key, title, style: "spare", value: (row) => row[key] });
  const columns = [
    { ...sorting("model", "Model"), style: "model", text: true, cell: model },
    has("method") && { ...sorting("method", "Method"), text: true, cell: (row) => el("span.whole", {}, row.method) },
    has(drawn) && {
      title: `${METRICS[drawn]}, ${axis.low} to ${axis.high}`,
      style: "plot",
      text: true,
      cell: (row) => intervalPlot(row, drawn, axis),
    },
    ...Object.keys(METRICS).filter(has).map((key) => ({
      ...sorting(key, METRICS[key]),
      style: key !== drawn && (MINOR.includes(key) ? "minor" : "spare"),
      alsoChooses: key in CHARTED && { score: key },
      cell: (row) => [score(row[key], row[`${key}_low`], row[`${key}_high`]), row.runs && el("small", {}, `± ${percent(row[`${key}_sd`])}`)],
    })),
    has("cost_per_1000") && { ...sorting("cost_per_1000", MONEY.cost_per_1000), cell: (row) => figure(row.cost_per_1000) },
    has("latency_median") && { ...sorting("latency_median", MONEY.latency_median), cell: latency },
    measured && { ...sorting("unanswered", "Unanswered"), cell: (row) => whole(row.unanswered) },
  ];
  const blocks = standings
    .map(([standing, heading]) => ({ name: league.title, heading, rows: rows.filter((row) => row.standing === standing) }))
    .filter((block) => block.rows.length);
  return el(
    `section.${league.rows[0].source}`,
    {},
    el("h2", {}, league.title),
    hint(
      measured
        ? "Percentages with 95% intervals, or the mean ± sd of several seeds. Choose a heading to sort, or a model to see its errors."
        : "As the papers print them: not measured here, and not ranked with the runs.",
      rows.some((row) => !measured && /[*+]$/.test(row.model)) && " * uses extracted crime elements, and + annotated ones.",
    ),
    tableOfBlocks(columns.filter(Boolean), blocks, drawn),
  );
}

// The filter keeps whole curves, but single dots of cost.
async function leagueCharts(league, rows, kind) {
  const metric = chosenMetric();
  const isKept = (mark) => rows.some((row) => row.run === mark.link?.run);
  const panels = (await load(league.charts))[kind][metric]
    .filter((panel) => panel.marks.some(isKept))
    .map((panel) => (kind === "cost" ? { ...panel, marks: panel.marks.filter(isKept) } : panel));
  if (!panels.length) return null;
  return el("section", {}, el("h2", {}, league.title), hint(CHART_HINTS[kind]), el("div.charts", {}, panels.map(panelFigure)));
}
