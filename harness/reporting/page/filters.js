// Which of a run's cases are listed.
"use strict";

const NO_CHARGE = "(none)";
const FILTER_KEYS = ["kind", "gold", "predicted", "subset", "read", "cell", "id", "text", "better"];
const WAYS = { form: "in a form", restated: "restated", guessed: "guessed" };

// One and the same defendant must meet all these conditions.
function meets(defendant, { kind, gold, predicted, cell }) {
  const isError = defendant.kind && defendant.kind !== "right";
  const given = defendant.predicted.length ? defendant.predicted : [NO_CHARGE];
  return (
    (!kind || (kind === "error" ? isError : defendant.kind === kind)) &&
    (!gold || defendant.gold.includes(gold)) &&
    (!predicted || given.includes(predicted)) &&
    (!cell || defendant.cells.includes(cell))
  );
}

function runCases(answers, scores) {
  const { cases } = answers;
  const subsets = Object.keys(scores?.subsets ?? { all: null });
  const charges = (key) => distinct(cases.flatMap((one) => one.defendants.flatMap((each) => each[key]))).sort();
  function filterMenu(key, label, options) {
    const linked = address()[key]; // a link may ask for what this run lacks
    const lacking = linked && !options.some(([value]) => value === linked) ? [[linked, linked]] : [];
    return menu(key, label, [["", "any"], ...options, ...lacking], { clears: CASE_KEYS });
  }
  const cells = (scores?.matrix ?? []).filter((mark) => mark.link).map((mark) => [mark.link.cell, mark.words]);
  const status = el("p.hint", { role: "status" });

  function listed() {
    const filter = address();
    const subset = chosen("subset", subsets);
    const fitting = (one) => one.defendants.filter((defendant) => meets(defendant, filter));
    const fits = (one) => inSubset(one, subset) && (!filter.read || one.read === filter.read) && fitsSearch(one, filter);
    const kept = cases.filter((one) => fits(one) && fitting(one).length);
    const people = kept.flatMap(fitting);
    const pairs = people.flatMap((defendant) => defendant.cells).filter((cell) => cell === filter.cell);
    const inCell = pairs.length > people.length && `${counted(pairs.length, "pair")} of charges, of `;
    fill(status, inCell, `${counted(people.length, "defendant")} in ${whole(kept.length)} of ${counted(cases.length, "case")}`);
    return caseBrowser(cases, kept, verdictDots, (one) => caseDetail(answers, one));
  }

  const controls = el(
    "div.controls",
    {},
    scores && [
      filterMenu("kind", "Kind", [["error", "any error"], ...Object.entries(KINDS)]),
      filterMenu("gold", "Gold", asOptions(charges("gold"))),
    ],
    filterMenu("predicted", "Predicted", asOptions([...charges("predicted"), NO_CHARGE])),
    scores && filterMenu("cell", "Matrix cell", cells),
    subsets.length > 1 && menu("subset", "Subset", asOptions(subsets), { clears: CASE_KEYS }),
    cases.some((one) => one.read) && filterMenu("read", "Read", Object.entries(WAYS)),
    searchFields(),
  );
  return [controls, status, region([...FILTER_KEYS, ...SORT_KEYS], listed)];
}
