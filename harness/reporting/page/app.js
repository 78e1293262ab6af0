// Chooses the view that the address names.
"use strict";

const main = document.querySelector("main");
const scrolledTo = new Map();
let shownView = null;

const viewName = () => linkTo({ run: address().run, versus: address().versus });

async function currentView() {
  const summary = await load("summary");
  const names = [address().run, address().versus].filter(Boolean);
  const runs = names.map((name) => summary.runs.find((run) => run.name === name));
  document.title = names.join(" and ") || "charge-harness report";
  if (runs.includes(undefined)) return [gap(`This report has no run "${names[runs.indexOf(undefined)]}".`), leaderboardLink()];
  if (runs.length === 2) return pairView(summary, ...runs);
  return runs.length ? runView(summary, ...runs) : leaderboardView(summary);
}

// Within a view, only the parts that follow a changed key are drawn again.
async function route() {
  const view = viewName();
  if (view === shownView && (address().run || address().dataset)) return refresh();
  scrolledTo.set(shownView, scrollY);
  shownView = view;
  const { key } = document.activeElement.dataset;
  fill(main, hint("Loading…"));
  const parts = await currentView().catch((error) => gap(error.message));
  if (view !== shownView) return;
  fill(main, parts);
  refresh();
  (main.querySelector(`[data-key="${CSS.escape(key)}"]`) ?? main).focus({ preventScroll: true });
  const asksForCases = [...FILTER_KEYS, ...CASE_KEYS].some((name) => name !== "subset" && address()[name]);
  if (asksForCases && !key) showCases();
  else scrollTo(0, address().run ? 0 : (scrolledTo.get(view) ?? 0));
}

addEventListener("hashchange", route);
addEventListener("DOMContentLoaded", route);
