// Score against the number of demonstrations, after Figure 11 of Wei et al. (2024).
"use strict";

const PLOT = { rowWidth: 1200, perRow: 3, height: 215, left: 34, right: 14, top: 10, bottom: 38 };
const SELECTIONS = ["fixed", "similar"];
let chosenCurveMetric = null;

function demonstrationsOf(row) {
  if (row.method === "zero-shot") return { selections: SELECTIONS, number: 0 };
  const match = /^(fixed|similar)-(\d+)$/.exec(row.method);
  return match && { selections: [match[1]], number: Number(match[2]) };
}

// `families` lists the names of the runs that share a chart.
function pointsByFamily(rows, families) {
  const points = new Map(rows.map((row) => [row.run, { row, ...demonstrationsOf(row) }]));
  const found = families.map((names) => names.map((name) => points.get(name)).filter(Boolean));
  return found.filter((family) => distinct(family.map((point) => point.number)).length > 1);
}

// Only similar-N has a retriever to name, and only few-shot runs have a training pool.
function familyLabel(points) {
  const fullest = SELECTIONS.map((selection) => points.filter((point) => point.row.method.startsWith(selection))).findLast((own) => own.length);
  const words = fullest.map((point) => point.row.differs.split(", "));
  const differs = words[0].filter((word) => !word.startsWith("run ") && words.every((own) => own.includes(word)));
  return { ...fullest[0].row, seed: null, differs: differs.join(", ") };
}

function curvesCard(rows, measured, published, families) {
  const charted = pointsByFamily(rows, families);
  if (!charted.length) return null;
  const charts = el("div");
  const first = chosenCurveMetric ?? (rows[0].defendants > rows[0].cases ? "case_acc" : "macro_f1");

  function draw(metric) {
    const marks = [bestTrained(measured, metric), bestTrained(published, metric)].filter(Boolean);
    const ends = (row) => [row[`${metric}_low`], row[`${metric}_high`], metric === "case_acc" ? row.ceiling : row[metric]];
    const values = [...charted.flat().flatMap((point) => ends(point.row)), ...marks.map((row) => row[metric])];
    const axis = axisAround(values);
    const key = (style, text) => el("span", {}, el(`i.${style}`), text);
    const legend = [
      key("fixed", "fixed"),
      key("similar", "similar"),
      metric === "case_acc" && key("ceiling", "ceiling: the case's charges found, whoever got them"),
      marks.map((row) => key(`best.${row.source}`, `best trained, ${row.source}: ${[row.model, row.variant, row.differs].filter(Boolean).join(" · ")} ${percent(row[metric])}`)),
    ];
    const width = PLOT.rowWidth / Math.min(PLOT.perRow, charted.length);
    const figures = charted.map((points) => chart(points, metric, marks, axis, width));
    fill(charts, el("p.legend", {}, legend), el("div.charts", {}, figures));
  }

  draw(first);
  const options = Object.entries(METRICS).filter(([metric]) => metric !== "ceiling");
  const menu = choice("Score", options, first, (metric) => draw((chosenCurveMetric = metric)));
  const title = `Score by number of demonstrations, on ${counted(rows[0].cases, "case")}`;
  return el("section.curves", {}, el("div.heading", {}, el("h2", {}, title), menu), charts);
}

// A stale, oracle or ablation row is no yardstick.
function bestTrained(rows, metric) {
  const fair = (row) => row.method === "trained" && row.standing === "" && isShown(row[metric]);
  return rows.filter(fair).sort((a, b) => b[metric] - a[metric])[0];
}

function chart(points, metric, marks, axis, width) {
  const numbers = distinct(points.map((point) => point.number)).sort((a, b) => a - b);
  const [right, floor] = [width - PLOT.right, PLOT.height - PLOT.bottom];
  const x = (number) => PLOT.left + 16 + ((right - PLOT.left - 32) * number) / numbers.at(-1);
  const y = (value) => floor - ((floor - PLOT.top) * (value - axis.low)) / (axis.high - axis.low);
  const level = (style, value) => svg(`line.${style}`, { x1: PLOT.left, x2: right, y1: y(value), y2: y(value) });
  const ticks = Array.from({ length: (axis.high - axis.low) / axis.step + 1 }, (_, n) => axis.low + n * axis.step);

  function series(selection, nudge) {
    const own = points.filter((point) => point.selections.includes(selection));
    if (!own.some((point) => point.number > 0)) return null;
    const across = (number) => x(number) + (number ? nudge : 0);
    const line = (style, key) => {
      const at = (number) => own.filter((point) => point.number === number).map((point) => point.row[key]);
      const corners = numbers.filter((n) => at(n).length).map((n) => `${across(n)},${y(mean(at(n)))}`);
      return svg(`polyline.${style}`, { points: corners.join(" ") });
    };
    const dot = ({ row, number }) =>
      svg(
        number ? "a" : "a.zero",
        { href: runLink(row.run) },
        svg("title", {}, `${row.method}: ${percent(row[metric])}`),
        svg("line.whisker", { x1: across(number), x2: across(number), y1: y(row[`${metric}_low`]), y2: y(row[`${metric}_high`]) }),
        svg("circle", { cx: across(number), cy: y(row[metric]), r: 3.5 }),
      );
    return svg(`g.${selection}`, {}, metric === "case_acc" && line("ceiling", "ceiling"), line("score", metric), own.map(dot));
  }

  const row = familyLabel(points);
  return el(
    "figure",
    {},
    el("figcaption", {}, row.model, standingMark(row), el("small", {}, settingsOf(row))),
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${PLOT.height}`, role: "img", "aria-label": `${METRICS[metric]} of ${row.model}` },
      ticks.map((tick) => [level("grid", tick), svg("text", { x: PLOT.left - 6, y: y(tick) + 4, "text-anchor": "end" }, tick)]),
      numbers.map((number) => svg("text", { x: x(number), y: floor + 16, "text-anchor": "middle" }, number)),
      svg("text", { x: (PLOT.left + right) / 2, y: floor + 33, "text-anchor": "middle" }, "demonstrations"),
      marks.map((best) => level(`best.${best.source}`, best[metric])),
      series("fixed", -2.5),
      series("similar", 2.5),
    ),
  );
}
