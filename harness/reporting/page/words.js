// What things are called, and what those names mean.
"use strict";

const CHARTED = {
  acc: "Accuracy",
  macro_p: "Macro-P",
  macro_r: "Macro-R",
  macro_f1: "Macro-F1",
  case_acc: "Case accuracy",
};
const METRICS = { ...CHARTED, ceiling: "Ceiling" };
const MONEY = { cost_per_1000: "Cost of 1,000 cases", latency_median: "Median seconds", latency_p95: "95th-percentile seconds" };
const KINDS = {
  right: "right",
  wrong_charge: "wrong charge",
  wrong_defendant: "right charge, wrong defendant",
  off_list: "off-list",
  unanswered: "unanswered",
  cut_off: "cut off",
};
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
const GLOSSARY = [
  ["Accuracy", "Defendants who got exactly their charges."],
  ["Macro-P, -R, -F1", "Precision, recall and F1 of each charge, averaged over the charges."],
  ["Case accuracy", "Cases in which every defendant is right."],
  ["Ceiling", "Cases whose charges were all named, and no others, whoever got them."],
  ["easy, hard", "Cases whose defendants all have the same charges, and those where they differ."],
  ["oracle", "The model was given the annotated crime elements, which a new case would lack."],
  ["shuffle", "The defendants were shown under each other's names."],
  ["*", "A published model that uses extracted crime elements."],
  ["+", "A published model that uses annotated crime elements: an oracle."],
];

function settingsOf(label) {
  const seed = typeof label.seed === "number" ? `seed ${label.seed}` : label.seed;
  return joined([label.strategy, label.template, label.decode, label.variant, seed, label.differs]);
}

const shortHash = (name) => name.slice(-8);
const runTitle = ({ label, name }) => joined([label.model, label.method, settingsOf(label), label.standing, shortHash(name)]);
const nameOf = (defendant) => defendant.name || "the defendant";
const standingMark = (label) => label.standing !== "" && el("span.kind.standing", {}, label.standing);
const kindLabel = (kind) => kind && el(`span.kind.${kind}`, {}, KINDS[kind]);

// A share of 0% says something, and a count of 0 does not.
function countsOf(row) {
  const counts = Object.entries(CASE_COUNTS).filter(([key]) => row[key] > 0);
  return [
    ...counts.map(([key, words]) => `${counted(row[key], "case")} ${words}`),
    isShown(row.escalated) && `${percent(row.escalated)}% escalated`,
    isShown(row.shortlist_recall) && `shortlist recall ${percent(row.shortlist_recall)}%`,
  ].filter(Boolean);
}
