// The case browser: a filtered list, and one case in full.
"use strict";

const CASES_AT_ONCE = 100;
const DEFENDANT_COLOURS = 6;
const NONE = "(none)"; // no listed charge in a gold one's place
const NO_FILTER = { kind: "", subset: "all", gold: "", predicted: "", read: "", query: "" };
const WAYS = { form: "in a form", restated: "restated", guessed: "guessed" };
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

const nameOf = (defendant) => defendant.name || "the defendant";
const kindLabel = (kind) => kind && el(`span.kind.${kind}`, {}, KINDS[kind]);
const colourOf = (position) => `var(--defendant-${position % DEFENDANT_COLOURS})`;

// Returns the browser's node, and `show`, which sets its filter from elsewhere on the page.
function caseBrowser(run) {
  if (!run.casesFile) return { node: card("cases", "Cases", el("p.gap", {}, run.gap)), show() {} };
  const ready = Promise.all([load(run.casesFile), load(run.file)]).then(([dataset, answers]) => {
    const inSplit = (split) => new Map(dataset.cases.filter((one) => one.split === split).map((one) => [one.id, one]));
    const [scored, train] = [inSplit(run.info.split), inSplit("train")];
    const cases = answers.map((answer) => {
      const { defendants, ...gold } = scored.get(answer.id);
      return { ...gold, ...answer, defendants: defendants.map((one, at) => ({ ...one, ...answer.defendants[at] })) };
    });
    return caseList(run, cases, (one) => caseDetail(run, one, train, dataset.language));
  });
  const node = card("cases", "Cases", later(ready.then((list) => list.parts)));
  async function show(filter) {
    (await ready).reset(filter);
    node.scrollIntoView();
  }
  return { node, show };
}

// One and the same defendant must meet the conditions on kind and charges.
function passes(one, { kind, subset, gold, predicted, read, query }) {
  const meets = (defendant) =>
    (!kind || (kind === "error" ? defendant.kind && defendant.kind !== "right" : defendant.kind === kind)) &&
    (!gold || defendant.gold.includes(gold)) &&
    (!predicted ||
      (predicted === NONE
        ? defendant.predicted.every((charge) => defendant.gold.includes(charge))
        : defendant.predicted.includes(predicted)));
  const inSubset = subset === "all" || one.hard === (subset === "hard");
  return inSubset && (!read || one.read === read) && one.defendants.some(meets) && (!query || mentions([one.id, one.facts], query));
}

function caseList(run, cases, detailOf) {
  const [controls, list, detail] = [el("div.controls"), el("div.list"), el("article")];
  const total = el("span.hint", { role: "status" });
  const charges = (key) => distinct(cases.flatMap((one) => one.defendants.flatMap((each) => each[key]))).sort();
  let filter;

  function reset(settings) {
    filter = { ...NO_FILTER, ...settings };
    const menu = (key, label, options) => choice(label, options, filter[key], (value) => draw({ [key]: value }));
    const anyOf = (names) => [["", "any"], ...names.map((name) => [name, name])];
    fill(
      controls,
      menu("kind", "Kind", [["", "any"], ["error", "any error"], ...Object.entries(KINDS)]),
      menu("gold", "Gold", anyOf(charges("gold"))),
      menu("predicted", "Predicted", anyOf([...charges("predicted"), NONE])),
      menu("subset", "Subset", Object.keys(run.subsets ?? { all: null }).map((name) => [name, name])),
      cases.some((one) => one.read) && menu("read", "Read", [["", "any way"], ...Object.entries(WAYS)]),
      search("Id or text", filter.query, (query) => draw({ query })),
      total,
    );
    draw({});
  }

  function entry(one) {
    const onclick = () => {
      list.querySelector("[aria-current]")?.removeAttribute("aria-current");
      button.setAttribute("aria-current", "true");
      fill(detail, detailOf(one));
    };
    const dots = one.defendants.map(({ kind }) => kind && el(`i.${kind}`, { title: KINDS[kind] }));
    const button = el("button.case", { onclick }, el("b", {}, one.id), el("span", {}, dots), el("small", {}, one.facts.slice(0, 80)));
    return button;
  }

  function extend(rest) {
    const onclick = (event) => {
      event.target.remove();
      extend(rest.slice(CASES_AT_ONCE));
    };
    list.append(...rest.slice(0, CASES_AT_ONCE).map(entry));
    if (rest.length > CASES_AT_ONCE) list.append(el("button.link.more", { onclick }, "Show more"));
  }

  function draw(settings) {
    Object.assign(filter, settings);
    const kept = cases.filter((one) => passes(one, filter));
    fill(total, `${whole(kept.length)} of ${counted(cases.length, "case")}`);
    fill(list);
    fill(detail, hint("No case fits the filter."));
    extend(kept);
    list.querySelector("button")?.click();
  }

  reset({ kind: run.subsets && run.subsets.all.values.acc < 100 ? "error" : "" });
  return { parts: [controls, el("div.browser", {}, list, detail)], reset };
}

function caseDetail(run, one, train, lang) {
  const has = (key) => one.defendants.some((defendant) => defendant[key].length);
  const sources = [["evidence", "model's evidence"], ["elements", "annotated elements"]].filter(([key]) => has(key));
  const facts = el("p.facts", { lang });
  const shown = { source: sources[0]?.[0] ?? "evidence", whose: "" };
  const draw = (settings) => fill(facts, highlighted(one, Object.assign(shown, settings)));
  const everyone = [["", "every defendant"], ...one.defendants.map((defendant, at) => [String(at), nameOf(defendant)])];
  const history = [READINGS[one.read], ...one.events.map((event) => EVENTS[event])].filter(Boolean);
  draw({});
  return [
    el("h3", {}, `Case ${one.id}`, one.outcome !== "answered" && el("span.warning", {}, ` ${one.outcome.replace("_", " ")}`)),
    defendantsTable(one.defendants),
    history.length > 0 && el("p.hint.history", {}, history.join(" ")),
    one.unassigned.length > 0 && hint(`Tied to nobody: ${one.unassigned.join("; ")}`),
    sources.length > 0 &&
      el(
        "div.controls",
        {},
        choice("Highlight", sources, shown.source, (source) => draw({ source })),
        one.defendants.length > 1 && choice("Of", everyone, "", (whose) => draw({ whose })),
      ),
    facts,
    one.part === null ? (run.gap || run.info.template) !== "" && hint(run.gap || "This run's transcript is not here.") : later(exchangeOf(run, one, train, lang)),
  ];
}

function defendantsTable(defendants) {
  const name = (one) => el("span.name", { style: `--colour:${colourOf(defendants.indexOf(one))}` }, nameOf(one));
  const predicted = (one) => [
    one.predicted.join("; "),
    one.offList.length > 0 && el("small.warning", {}, `off-list: ${one.offList.join("; ")}`),
    one.rule && el("small", {}, `closest rule: ${one.rule}`),
    isShown(one.confidence) && el("small", {}, `confidence ${one.confidence.toFixed(2)}`),
  ];
  const columns = [
    { title: "Defendant", text: true, cell: name },
    { title: "Gold", text: true, cell: (one) => one.gold.join("; ") },
    { title: "Predicted", text: true, cell: predicted },
    { title: "", text: true, cell: (one) => kindLabel(one.kind) },
  ];
  return sortableTable(columns, defendants);
}

// Defendants' passages overlap, so the text is cut at every edge; a shared piece gets stripes.
function highlighted(one, { source, whose }) {
  const characters = Array.from(one.facts); // offsets count code points
  const spans = one.defendants.flatMap((defendant, owner) =>
    whose === "" || Number(whose) === owner ? defendant[source].map(([start, end, label]) => ({ start, end, label, owner })) : [],
  );
  const edges = distinct([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])]).sort((a, b) => a - b);
  return edges.slice(1).map((end, at) => {
    const text = characters.slice(edges[at], end).join("");
    const covering = spans.filter((span) => span.start < end && span.end >= end);
    if (!covering.length) return text;
    const owners = distinct(covering.map((span) => span.owner));
    const stripes = owners.map((owner, n) => `${colourOf(owner)} 0 ${(100 * (n + 1)) / owners.length}%`);
    const title = distinct(covering.map((span) => `${nameOf(one.defendants[span.owner])}: ${span.label}`)).join("\n");
    return el("mark", { title, style: `background:linear-gradient(${stripes})` }, text);
  });
}
