// One run: its scores, where its errors lie, and its cases.
"use strict";

const MATRIX_CHARGES = 24;
const FREQUENCY_GROUPS = 4;
const NO_CHARGE = "";

function runView(run) {
  const { info } = run;
  const browser = caseBrowser(run);
  const about = [`${info.dataset} ${info.split}`, info.method, settingsOf(run.label)].filter(Boolean).join(" · ");
  return [
    el("p.back", {}, el("a", { href: "#" }, "← Leaderboard")),
    el("h1", {}, info.model, standingMark(run.label), el("small", {}, about)),
    run.subsets && [
      el("div.pair", {}, scoresCard(run), errorsCard(run, browser.show)),
      el("div.pair", {}, confusionCard(run, browser.show), el("div", {}, frequencyCard(run), chargesCard(run, browser.show))),
    ],
    browser.node,
    settingsCard(run),
  ];
}

function scoresCard(run) {
  const columns = [
    { title: "Subset", text: true, cell: ([name, scores]) => [name, el("small.whole", {}, counted(scores.cases, "case"))] },
    ...Object.entries(METRICS).map(([metric, title]) => ({
      title,
      cell: ([, scores]) => score(scores.values[metric], ...scores.intervals[metric]),
    })),
  ];
  const notes = countsOf({ ...run.info, ...run.subsets.all.outcomes });
  const table = sortableTable(columns, Object.entries(run.subsets));
  return card("scores", "Scores", table, notes.length > 0 && el("p.warning", {}, notes.join(" · ")));
}

function errorsCard(run, show) {
  const { kinds, defendants } = run.subsets.all;
  const errors = Object.keys(KINDS).filter((kind) => kind !== "right");
  const wrong = defendants - (kinds.right ?? 0);
  const count = (kind, subset) => {
    const number = run.subsets[subset].kinds[kind] ?? 0;
    return number ? el("button.link", { onclick: () => show({ kind, subset }) }, whole(number)) : "0";
  };
  const columns = [
    { title: "Kind", text: true, cell: (kind) => el(`span.kind.${kind}`, {}, KINDS[kind]) },
    { title: "Share of errors", text: true, cell: (kind) => el(`span.${kind}`, {}, bar((100 * (kinds[kind] ?? 0)) / (wrong || 1))) },
    ...Object.keys(run.subsets).map((subset) => ({ title: subset, cell: (kind) => count(kind, subset) })),
  ];
  return card("errors", `Errors: ${whole(wrong)} of ${counted(defendants, "defendant")}`, sortableTable(columns, errors));
}

function confusionCard(run, show) {
  const charges = run.charges.slice(0, MATRIX_CHARGES).map((charge) => charge.name);
  const [none, other] = [charges.length, charges.length + 1];
  const place = (name) => (name === NO_CHARGE ? none : charges.includes(name) ? charges.indexOf(name) : other);
  const labels = [...charges, NONE, "(other)"];
  const counts = labels.map(() => labels.map(() => 0));
  for (const [gold, given, number] of run.confusion) {
    if (gold !== given || place(gold) !== other) counts[place(gold)][place(given)] += number;
  }
  const places = labels.map((_, at) => at);
  const rows = places.filter((at) => at < none || sum(counts[at]) > 0);
  const columns = places.filter((at) => at < none || counts.some((row) => row[at] > 0));

  function cell(gold, given) {
    const number = counts[gold][given];
    if (!number) return el("td");
    const strength = 12 + 88 * Math.sqrt(number / sum(counts[gold]));
    const hit = gold === given && gold < none;
    const filter = { kind: hit ? "" : "error", gold: charges[gold] ?? "", predicted: given === other ? "" : labels[given] };
    return el(
      `td.${hit ? "hit" : "miss"}${strength > 70 ? ".strong" : ""}`,
      { style: `--strength:${strength}%`, title: `${labels[gold]} → ${labels[given]}: ${number}` },
      el("button", { onclick: () => show(filter) }, number),
    );
  }

  const heading = (at) => el("th", { title: labels[at] }, el("span", {}, labels[at]));
  const cut = run.charges.length > charges.length && ` Only the ${MATRIX_CHARGES} most frequent charges are named; (other) counts errors among the rest.`;
  return card(
    "confusion",
    "Confusion matrix",
    hint("Rows are gold charges, and columns what was given in their place. Choose a cell to read its cases.", cut),
    el(
      "div.scroll",
      {},
      el(
        "table.matrix",
        {},
        el("thead", {}, el("tr", {}, el("th"), columns.map(heading))),
        el("tbody", {}, rows.map((gold) => el("tr", {}, heading(gold), columns.map((given) => cell(gold, given))))),
      ),
    ),
  );
}

function frequencyCard(run) {
  const number = Math.min(FREQUENCY_GROUPS, run.charges.length);
  const edge = (group) => Math.round((group * run.charges.length) / number);
  const groups = Array.from({ length: number }, (_, group) => ({
    ranks: distinct([edge(group) + 1, edge(group + 1)]).join("–"),
    charges: run.charges.slice(edge(group), edge(group + 1)),
  }));
  const f1 = (group) => mean(group.charges.map((charge) => charge.f1));
  const columns = [
    { title: "Rank by frequency", text: true, cell: (group) => group.ranks },
    { title: "Defendants each", cell: ({ charges }) => distinct([charges.at(-1).support, charges[0].support]).join("–") },
    { title: "Mean F1", cell: (group) => percent(f1(group)) },
    { title: "", text: true, cell: (group) => bar(f1(group)) },
  ];
  return card("frequency", "Frequent and rare charges", sortableTable(columns, groups));
}

function chargesCard(run, show) {
  const name = (charge) => el("button.link", { onclick: () => show({ kind: "", gold: charge.name }) }, charge.name);
  const figure = (key, title, format) => ({ key, title, value: (charge) => charge[key], cell: (charge) => format(charge[key]) });
  const columns = [
    { key: "name", title: "Charge", text: true, value: (charge) => charge.name, cell: name },
    figure("support", "Defendants", whole),
    figure("precision", "P", percent),
    figure("recall", "R", percent),
    figure("f1", "F1", percent),
    { title: "", text: true, cell: (charge) => bar(charge.f1) },
  ];
  const holder = el("div");
  const draw = (order) => fill(holder, sortableTable(columns, run.charges, order, draw));
  return card("charges", `Scores of ${counted(run.charges.length, "charge")}`, draw({ key: "support", descending: true }));
}

function settingsCard(run) {
  const { settings, details, ...basics } = run.info;
  const entries = [["run", run.name], ...[basics, settings, details].flatMap(Object.entries)];
  const entry = ([key, value]) => [el("dt", {}, key), el("dd", {}, typeof value === "string" ? value : JSON.stringify(value))];
  const set = entries.filter(([, value]) => value !== null && value !== "");
  return el("section", {}, el("details", {}, el("summary", {}, "Settings"), el("dl", {}, set.map(entry))));
}
