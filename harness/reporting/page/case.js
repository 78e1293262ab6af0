// One case in full: the verdicts, the facts, and how the answer came about.
"use strict";

const READINGS = {
  form: "The reply was in a form, and read exactly.",
  restated: "The reply was prose, and a model restated it.",
  guessed: "The reply was prose, and the aligner guessed at it.",
};
const EVENTS = {
  escalated: "Escalated to the second model.",
  replaced: "A demonstration was replaced, as the service rejected it.",
  shortened: "It lost demonstrations to the context window.",
  placeholder: "The reply copies the prompt's placeholder.",
};

function caseDetail(answers, one) {
  return [el("h3", {}, `Case ${one.id}`), verdicts(one), highlightedFacts(one, answers.lang), exchange(answers, one)];
}

function verdicts(one) {
  const history = [READINGS[one.read], ...one.events.map((event) => EVENTS[event])].filter(Boolean);
  return [
    one.outcome !== "answered" && el("p.warning", {}, `No answer: ${CASE_COUNTS[one.outcome]}.`),
    defendantsTable(one.defendants),
    history.length > 0 && el("p.hint.history", {}, history.join(" ")),
    one.unassigned.length > 0 && hint(`Tied to nobody: ${one.unassigned.join("; ")}`),
  ];
}

// A charge that the other side lacks is marked with `word`.
function chargeList(defendant, charges, others, word) {
  const isOdd = (charge) => defendant.kind && !others.includes(charge);
  return charges.map((charge) => (isOdd(charge) ? el(`div.${word}`, {}, charge, el("em", {}, ` ${word}`)) : el("div", {}, charge)));
}

function defendantsTable(defendants) {
  const name = (one) => [swatch(nameOf(one), defendants.indexOf(one)), el("div", {}, kindLabel(one.kind))];
  const predicted = (one) => [
    chargeList(one, one.predicted, one.gold, "added"),
    one.offList.length > 0 && el("small.warning", {}, `off-list: ${one.offList.join("; ")}`),
    one.rule && el("small", {}, `closest rule: ${one.rule}`),
    isShown(one.confidence) && el("small", {}, `confidence ${one.confidence.toFixed(2)}`),
  ];
  const columns = [
    { title: "Defendant", text: true, cell: name },
    { title: "Gold", text: true, cell: (one) => chargeList(one, one.gold, one.predicted, "missed") },
    { title: "Predicted", text: true, cell: predicted },
  ];
  return el("div.verdicts", {}, table(columns, defendants));
}

function swapNote({ defendants }) {
  const swaps = defendants.filter((one) => one.shownAs !== one.name).map((one) => `${one.name} as ${one.shownAs}`);
  if (!swaps.length || defendants.length === 1) return hint("The shuffle left this case's names as they were.");
  const how = defendants[0].shownAs === null ? "the defendants under each other's names" : swaps.join(", ");
  return el("p.warning.swap", {}, `Shuffled: the model saw ${how}. Its prompt and reply use those names, and the verdicts the true ones.`);
}

function exchange(answers, one) {
  const { run } = answers;
  const absent = run.gap || (run.label.method !== "trained" && "This run's transcript is not here, so neither is its reply.");
  return one.part ? [run.isShuffled && swapNote(one), later(transcriptOf(answers, one))] : absent && hint(absent);
}
