// What was sent for one case, and what came back.
"use strict";

const POOL_CHANGED = "The training cases are no longer those of this run. The prompt holds what the model saw.";

async function transcriptOf({ train, lang }, one) {
  const { lines, hasSamePool } = await load(one.part);
  const record = lines.find((line) => line.id === one.id);
  const demonstration = (id) => {
    const shown = hasSamePool && train.get(id);
    const text = ({ defendants, facts }) => [
      el("small", {}, joined(defendants.map((each) => `${nameOf(each)}: ${each.gold.join("; ")}`))),
      el("p", { lang }, facts),
    ];
    return el("div.demonstration", {}, el("b", {}, `Case ${id}`), shown && text(shown));
  };
  const { candidates, demonstrations, messages, reply, steps } = record;
  // Where no single text gave the charges, the transcript holds them as JSON in a reply's place.
  const isRaw = !steps.length || steps.some((step) => step.reply === reply) || steps.every((step) => step.step === "restate");
  const isSampled = steps.some((step) => step.sample > 0);
  return [
    candidates.length > 0 && el("p.shortlist", {}, el("b", {}, `Shortlist (${candidates.length}): `), candidates.join("; ")),
    isShown(reply) && fold(isRaw ? "Raw reply" : "Answer, from the steps below", true, el("pre.reply", { lang }, reply)),
    demonstrations.length > 0 &&
      fold(`Demonstrations (${demonstrations.length})`, false, !hasSamePool && gap(POOL_CHANGED), demonstrations.map(demonstration)),
    steps.length > 0
      ? fold(`Steps (${steps.length})`, true, el("ol.steps", {}, steps.map((step) => stepItem(step, isSampled, lang))))
      : messages.length > 0 && promptFold(messages, lang),
  ];
}

function promptFold(messages, lang) {
  return fold("Prompt", false, messages.map(({ role, content }) => [el("small", {}, role), el("pre", { lang }, content)]));
}

function stepItem(step, isSampled, lang) {
  const about = [step.defendant && `about ${step.defendant}`, isSampled && isShown(step.sample) && `sample ${step.sample + 1}`, step.model];
  const warnings = [step.outcome !== "answered" && step.outcome.replace("_", " "), step.abandoned && "abandoned"].filter(Boolean);
  return el(
    step.abandoned ? "li.abandoned" : "li",
    {},
    el("h4", {}, step.step, el("span.hint", {}, joined(about)), warnings.length > 0 && el("span.warning", {}, warnings.join(", "))),
    promptFold(step.messages, lang),
    step.reply !== "" && el("pre", { lang }, step.reply),
    step.likelihoods && likelihoodsTable(step.likelihoods),
  );
}

function likelihoodsTable(likelihoods) {
  const columns = [
    { title: "Charge", text: true, cell: ([charge]) => charge },
    { title: "Log-likelihood", cell: ([, value]) => value.toFixed(2) },
  ];
  const likeliestFirst = [...likelihoods].sort((a, b) => b[1] - a[1]);
  return fold(`Likelihoods (${likelihoods.length})`, false, table(columns, likeliestFirst));
}
