// What was sent for one case, and what came back.
"use strict";

async function exchangeOf(run, one, train, lang) {
  const record = (await load(`${run.file}-transcript-${one.part}`)).find((line) => line.id === one.id);
  const demonstration = (id) => {
    const shown = train.get(id);
    const charges = shown?.defendants.map((each) => `${nameOf(each)}: ${each.gold.join("; ")}`);
    return el("div.demonstration", {}, el("b", {}, `Case ${id}`), shown && [el("small", {}, charges.join(" · ")), el("p", { lang }, shown.facts)]);
  };
  const { candidates, demonstrations, messages, reply, steps } = record;
  // Where no single text gave the charges, the transcript holds them as JSON in a reply's place.
  const isRaw = !steps.length || steps.some((step) => step.reply === reply) || steps.every((step) => step.step === "restate");
  const isSampled = steps.some((step) => step.sample > 0);
  return [
    candidates.length > 0 && el("p.shortlist", {}, el("b", {}, `Shortlist (${candidates.length}): `), candidates.join("; ")),
    isShown(reply) && fold(isRaw ? "Raw reply" : "Answer, from the steps below", true, el("pre.reply", { lang }, reply)),
    demonstrations.length > 0 && fold(`Demonstrations (${demonstrations.length})`, false, demonstrations.map(demonstration)),
    steps.length > 0
      ? fold(`Steps (${steps.length})`, true, el("ol.steps", {}, steps.map((step) => stepItem(step, isSampled, lang))))
      : messages.length > 0 && promptFold(messages, lang),
  ];
}

const fold = (title, open, ...body) => el("details", { open }, el("summary", {}, title), body);

function promptFold(messages, lang) {
  return fold("Prompt", false, messages.map(({ role, content }) => [el("small", {}, role), el("pre", { lang }, content)]));
}

function stepItem(step, isSampled, lang) {
  const about = [step.defendant && `about ${step.defendant}`, isSampled && isShown(step.sample) && `sample ${step.sample + 1}`, step.model];
  const warnings = [step.outcome !== "answered" && step.outcome.replace("_", " "), step.abandoned && "abandoned"].filter(Boolean);
  return el(
    step.abandoned ? "li.abandoned" : "li",
    {},
    el("h4", {}, step.step, el("span.hint", {}, about.filter(Boolean).join(" · ")), warnings.length > 0 && el("span.warning", {}, warnings.join(", "))),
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
  return fold(`Likelihoods (${likelihoods.length})`, false, sortableTable(columns, likeliestFirst));
}
