// One run: its scores, where its errors lie, and its cases.
"use strict";

const FREQUENCY_GROUPS = 4;

async function runView(summary, run) {
  const [scores, info] = await Promise.all([run.scores && load(run.scores), run.info && load(run.info)]);
  const cases = await casesCard(summary, [run], ([answers]) => runCases(answers, scores));
  // Without cases to list, a count is only a number.
  const toCases = (filter, text) => (run.answers ? el("a", { href: linkTo({ run: run.name, ...filter }) }, text) : text);
  const about = joined([datasetOf(run), run.label.method, settingsOf(run.label), shortHash(run.name)]);
  const others = pairedWith(summary, run);
  const versus = [["", "choose a run"], ...others.map((other) => [other.name, runTitle(other)])];
  return [
    leaderboardLink(scores && datasetOf(run)),
    el("h1", {}, run.label.model, standingMark(run.label), el("small", {}, about)),
    run.label.standing !== "" && hint(new Map(summary.standings).get(run.label.standing)),
    others.length > 0 && el("div.controls", {}, menu("versus", "Side by side with", versus, { clears: [...FILTER_KEYS, ...CASE_KEYS] })),
    scores &&
      el(
        "div",
        { onclick: showCasesAfterLink },
        el("div.pair", {}, scoresCard(rowOf(summary, run, "all"), scores), errorsCard(scores, toCases)),
        el("div.pair", {}, confusionCard(summary, run, scores), el("div", {}, frequencyCard(scores), chargesCard(scores, toCases))),
      ),
    cases,
    info && settingsCard(run, info),
  ];
}

function rowOf(summary, run, subset) {
  return summary.leagues.flatMap((league) => league.rows).find((row) => row.run === run.name && row.subset === subset);
}

function scoresCard(row, { subsets }) {
  const columns = [
    { title: "Subset", text: true, cell: ([name, one]) => [name, el("small.whole", {}, counted(one.cases, "case"))] },
    ...Object.entries(METRICS).map(([metric, title]) => ({
      title,
      cell: ([, one]) => score(one.values[metric], ...one.intervals[metric]),
    })),
  ];
  return card("scores", "Scores", scrolling(table(columns, Object.entries(subsets))), el("p.warning", {}, joined(countsOf(row))));
}

function errorsCard({ subsets }, toCases) {
  const { kinds, defendants } = subsets.all;
  const wrong = defendants - (kinds.right ?? 0);
  const count = (kind, subset) => {
    const number = subsets[subset].kinds[kind];
    return number ? toCases({ kind, subset }, whole(number)) : "0";
  };
  const share = (kind) => el(`span.${kind}`, {}, bar((100 * (kinds[kind] ?? 0)) / (wrong || 1)));
  const columns = [
    { title: "Kind", text: true, cell: kindLabel },
    { title: "Share of errors", style: "spare", text: true, cell: share },
    ...Object.keys(subsets).map((subset) => ({ title: subset, cell: (kind) => count(kind, subset) })),
  ];
  const title = ["Errors: ", toCases({ kind: "error" }, whole(wrong)), ` of ${counted(defendants, "defendant")}`];
  return card("errors", title, table(columns, Object.keys(KINDS).filter((kind) => kind !== "right")));
}

function confusionCard(summary, run, { matrix, charges }) {
  const marks = matrix.map((mark) => ({ ...mark, link: run.answers && mark.link && { run: run.name, ...mark.link } }));
  const named = matrix.filter((mark) => mark.kind === "empty").length;
  const others = charges.length > named ? `all but the ${named} most frequent charges` : "charges that no defendant here has";
  const has = (label) => matrix.some((mark) => mark.words?.includes(label));
  return card(
    "confusion",
    "Confusion matrix",
    hint(
      "A cell counts the defendants who had its row's charge and were given its column's; each charge missed is paired with each one added. ",
      has("(none)") && "(none) is a charge missed with none added, or added with none missed. ",
      has("(other)") && `(other) pools the errors of ${others}, so a defendant may count there twice. `,
      run.answers && "Choose a cell to read its cases.",
    ),
    scrolling(chart(summary.confusionSpec, marks)),
  );
}

function frequencyCard({ charges }) {
  const number = Math.min(FREQUENCY_GROUPS, charges.length);
  const edge = (group) => Math.round((group * charges.length) / number);
  const groups = Array.from({ length: number }, (_, group) => ({
    ranks: distinct([edge(group) + 1, edge(group + 1)]).join("–"),
    members: charges.slice(edge(group), edge(group + 1)),
  }));
  const f1 = (group) => mean(group.members.map((charge) => charge.f1));
  const columns = [
    { title: "Rank by frequency", text: true, cell: (group) => group.ranks },
    { title: "Defendants each", cell: ({ members }) => distinct([members.at(-1).support, members[0].support]).join("–") },
    { title: "Mean F1", cell: (group) => percent(f1(group)) },
    { title: "", style: "spare", text: true, cell: (group) => bar(f1(group)) },
  ];
  return card("frequency", "Frequent and rare charges", scrolling(table(columns, groups)));
}

function chargesCard({ charges }, toCases) {
  const number = (key, title, format) => ({ key, title, value: (charge) => charge[key], cell: (charge) => format(charge[key]) });
  const columns = [
    { ...number("name", "Charge", (name) => toCases({ gold: name }, name)), text: true },
    number("support", "Defendants", whole),
    number("precision", "P", percent),
    number("recall", "R", percent),
    number("f1", "F1", percent),
    { title: "", style: "spare", text: true, cell: (charge) => bar(charge.f1) },
  ];
  const sorted = region(SORT_KEYS, () => table(columns, charges, "support"), el("div.scroll"));
  return card("charges", `Scores of ${counted(charges.length, "charge")}`, sorted);
}

function settingsCard(run, { settings, details, ...basics }) {
  const entries = [["run", run.name], ...[basics, settings, details].flatMap(Object.entries)];
  const set = entries.filter(([, value]) => value !== null && value !== "");
  const written = set.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  return el("section", {}, fold("Settings", false, terms(written)));
}
