// Two runs side by side: their scores, a cascade of them, and the cases on which they differ.
"use strict";

const BETTER = { a: "only A is right", b: "only B is right", neither: "both are wrong" };

const pairedWith = (summary, run) => summary.runs.filter((other) => other !== run && other.data === run.data);

async function pairView(summary, a, b) {
  if (a.data !== b.data) return [gap("These runs were made on different cases or labels, so they cannot be paired."), leaderboardLink()];
  const subsets = a.scores ? Object.keys((await load(a.scores)).subsets) : ["all"];
  const subset = () => chosen("subset", subsets);
  const options = [a, ...pairedWith(summary, a)].sort((x, y) => x.name.localeCompare(y.name)).map((run) => [run.name, runTitle(run)]);
  let escalation = null;
  const cases = await casesCard(summary, [a, b], (both) => {
    const others = new Map(both[1].cases.map((one) => [one.id, one]));
    const pairs = () => both[0].cases.filter((one) => inSubset(one, subset())).map((one) => [one, others.get(one.id)]);
    const labelled = () => pairs().filter(([one]) => one.defendants[0].kind);
    escalation = a.scores && region(["score", "subset"], () => escalationCard(summary, [a, b], labelled()));
    return differingCases(both, pairs, others);
  });
  return [
    el("p.back", {}, el("a", { href: linkTo({ run: a.name }) }, "← Run A")),
    el("h1", {}, "Two runs side by side", el("small", {}, datasetOf(a))),
    el(
      "div.controls.wide",
      {},
      menu("run", "A", options),
      menu("versus", "B", options),
      subsets.length > 1 && menu("subset", "Subset", asOptions(subsets), { clears: CASE_KEYS }),
      escalation && metricMenu(),
    ),
    a.scores && el("div.pair.even", {}, region(["subset"], () => differenceCard(summary, [a, b], subset())), escalation),
    cases,
  ];
}

function differenceCard(summary, runs, subset) {
  const [a, b] = runs.map((run) => rowOf(summary, run, subset));
  const titles = { ...METRICS, ...MONEY };
  const value = (row) => (key) => (key in MONEY ? figure(row[key]) : score(row[key], row[`${key}_low`], row[`${key}_high`]));
  function difference(key) {
    if (!isShown(a[key]) || !isShown(b[key])) return "";
    const size = (key in MONEY ? figure : percent)(Math.abs(b[key] - a[key]));
    return `${b[key] < a[key] ? "−" : "+"}${size}`;
  }
  const columns = [
    { title: "", text: true, cell: (key) => titles[key] },
    { title: "A", cell: value(a) },
    { title: "B", cell: value(b) },
    { title: "B − A", cell: difference },
  ];
  const command = ["harness compare", ...runs.map((run) => shortHash(run.name)), ...(subset === "all" ? [] : ["--subset", subset])];
  return card(
    "difference",
    `Scores on ${counted(a.cases, "case")}`,
    terms(runs.map((run, at) => ["AB"[at], el("a", { href: linkTo({ run: run.name }) }, runTitle(run))])),
    table(columns, Object.keys(titles).filter((key) => isShown(a[key]) || isShown(b[key]))),
    hint("For a paired test: ", el("code", {}, command.join(" "))),
  );
}

function differingCases(both, pairs, others) {
  const answerOf = (one) => JSON.stringify([one.outcome, one.defendants.map((each) => [each.predicted, each.offList].map((list) => distinct(list).sort()))]);
  const betterOf = ([a, b]) => (isRight(a) ? "a" : isRight(b) ? "b" : "neither");
  const dots = (one) => [verdictDots(one), " | ", verdictDots(others.get(one.id))];
  const status = el("p.hint", { role: "status" });

  function detail(one) {
    const sides = [one, others.get(one.id)].map((own, at) =>
      el("div.side", {}, el("h4", {}, `${"AB"[at]}: ${runTitle(both[at].run)}`), verdicts(own), exchange(both[at], own)),
    );
    return [el("h3", {}, `Case ${one.id}`), el("p.facts", { lang: both[0].lang }, one.facts), el("div.sides", {}, sides)];
  }

  function listed() {
    const filter = address();
    const differing = pairs().filter(([a, b]) => answerOf(a) !== answerOf(b));
    const kept = differing.filter((pair) => (!filter.better || betterOf(pair) === filter.better) && fitsSearch(pair[0], filter));
    const tally = Object.entries(BETTER).map(([key, words]) => `${words} on ${whole(differing.filter((pair) => betterOf(pair) === key).length)}`);
    const which = both[0].run.scores && `: ${tally.join(", ")}`;
    fill(status, `The answers differ on ${whole(differing.length)} of ${counted(pairs().length, "case")}`, which, `. Listed: ${whole(kept.length)}.`);
    return caseBrowser(both[0].cases, kept.map(([one]) => one), dots, detail);
  }

  const better = both[0].run.scores && menu("better", "Where", [["", "the answers differ"], ...Object.entries(BETTER)], { clears: CASE_KEYS });
  return [el("div.controls", {}, better, searchFields()), status, region([...FILTER_KEYS, "score"], listed)];
}
