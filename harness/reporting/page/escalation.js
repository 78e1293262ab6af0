// What a cascade of two runs would score. There are too many pairs to work them all out beforehand.
"use strict";

const THRESHOLDS = 20;

// As in harness/scoring, which a test holds it to.
function scoreOf(cases, metric) {
  const people = cases.flatMap((one) => one.defendants);
  if (metric === "case_acc") return (100 * cases.filter(isRight).length) / cases.length;
  if (metric === "acc") return (100 * people.filter((one) => one.kind === "right").length) / people.length;
  const counts = new Map(people.flatMap((one) => one.gold).map((charge) => [charge, { gold: 0, given: 0, hits: 0 }]));
  for (const one of people) {
    for (const charge of new Set(one.gold)) counts.get(charge).gold += 1;
    for (const charge of new Set(one.predicted)) {
      if (counts.has(charge)) counts.get(charge).given += 1;
      if (one.gold.includes(charge)) counts.get(charge).hits += 1;
    }
  }
  const ofCharge = {
    macro_p: ({ given, hits }) => hits / (given || 1),
    macro_r: ({ gold, hits }) => hits / gold,
    macro_f1: ({ gold, given, hits }) => (2 * hits) / (gold + given),
  };
  return 100 * mean([...counts.values()].map(ofCharge[metric]));
}

// Values of --below that escalate about 0%, 5%, 10% ... of the cases, each short enough to type.
function thresholdsOf(cases) {
  const sure = cases.map((one) => one.confidence).sort((a, b) => a - b);
  const at = (step) => Number(sure[Math.floor((step * sure.length) / THRESHOLDS)].toPrecision(3));
  return distinct([0, ...Array.from({ length: THRESHOLDS - 1 }, (_, step) => at(step + 1)), 1]);
}

// `pairs` holds each case as the first run and as the second answered it.
function escalationFigure(spec, metric, pairs, [first, second]) {
  const points = new Map();
  for (const below of thresholdsOf(pairs.map(([own]) => own))) {
    const share = (100 * pairs.filter(([own]) => own.confidence < below).length) / pairs.length;
    const answers = pairs.map(([own, other]) => (own.confidence < below ? other : own));
    if (!points.has(share)) points.set(share, { kind: "dot", below, share, score: scoreOf(answers, metric) });
  }
  const words = (point) => `--below ${point.below}: ${percent(point.share)}% escalated, ${percent(point.score)}`;
  const alone = scoreOf(pairs.map(([, other]) => other), metric);
  const marks = [
    ...[...points.values()].map((point) => ({ ...point, words: words(point) })),
    { kind: "alone", score: alone, words: `${second} alone: ${percent(alone)}` },
  ];
  const columns = [
    { title: "--below", cell: (point) => point.below },
    { title: "Escalated, %", cell: (point) => percent(point.share) },
    { title: METRICS[metric], cell: (point) => percent(point.score) },
  ];
  const title = `${first} answers, and its least confident cases go to ${second}`;
  return el("div", {}, panelFigure({ title, spec, marks }), fold("Thresholds", false, table(columns, [...points.values()])));
}

function escalationCard(summary, [a, b], pairs) {
  const metric = chosenMetric();
  const spec = summary.escalationSpecs[metric];
  const figures = [
    a.hasConfidence && escalationFigure(spec, metric, pairs, "AB"),
    b.hasConfidence && escalationFigure(spec, metric, pairs.map(([first, second]) => [second, first]), "BA"),
  ];
  const body = figures.some(Boolean)
    ? [hint("What --escalate would score on these cases. Choose --below on dev, not on test."), el("div.charts", {}, figures)]
    : hint("Neither run gives a confidence, so neither can pick out cases to escalate.");
  return card("escalation", "Score against the share escalated", body);
}
