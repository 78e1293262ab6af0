// A list of cases beside the chosen one in full.
"use strict";

const CASES_AT_ONCE = 100;
const CASE_KEYS = ["case", "highlight", "of"];

// `draw` gets the cases of each run, if they all have any.
async function casesCard(summary, runs, draw) {
  if (summary.isScoresOnly) return hint("This report holds scores only, and no cases.");
  const lacking = runs.find((run) => !run.answers);
  return card("cases", "Cases", lacking ? gap(lacking.gap) : draw(await Promise.all(runs.map(loadCases))));
}

function showCases() {
  const heading = document.querySelector("#cases h2");
  heading?.scrollIntoView();
  heading?.focus({ preventScroll: true });
}

function showCasesAfterLink(event) {
  if (event.target.closest("a") && !event.ctrlKey && !event.metaKey) showCases();
}

// `kept` is what the filter leaves of `cases`. A case in the address opens even if it is not kept.
function caseBrowser(cases, kept, marksOf, detailOf) {
  const list = el("nav.list", { "aria-label": "Cases" });
  const chosenId = () => address().case ?? kept[0]?.id;
  const entries = new Map();

  function entry(one) {
    const href = linkWith({ case: one.id, highlight: "", of: "" });
    const parts = [el("b", {}, one.id), el("span", {}, marksOf(one)), el("small", {}, Array.from(one.facts.slice(0, 160)).slice(0, 80).join(""))];
    entries.set(one.id, el("a.case", { href }, parts));
    return entries.get(one.id);
  }

  function extend(count) {
    const added = kept.slice(entries.size, count).map(entry);
    const onclick = () => extend(entries.size + CASES_AT_ONCE)[0].focus();
    list.querySelector(".more")?.remove();
    list.append(...added);
    if (kept.length > entries.size) list.append(el("button.link.more", { onclick }, "Show more"));
    return added;
  }

  function markChosen() {
    const place = kept.findIndex((one) => one.id === chosenId());
    if (place >= entries.size || !entries.size) extend(Math.max(place, 0) + CASES_AT_ONCE);
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const current = entries.get(chosenId());
    current?.setAttribute("aria-current", "true");
    requestAnimationFrame(() => {
      const below = current?.offsetTop - list.scrollTop;
      if (below < 0 || below > list.clientHeight - 20) list.scrollTop = current.offsetTop;
    });
  }

  function detail() {
    const one = cases.find(({ id }) => id === chosenId());
    if (one) return detailOf(one);
    return address().case ? gap(`There is no case "${address().case}" here.`) : hint("No case fits the filter.");
  }

  return el("div.browser", {}, follow(list, ["case"], markChosen), region(["case"], detail, el("article")));
}

const verdictDots = (one) => one.defendants.map(({ kind }) => kind && el(`i.${kind}`, { title: KINDS[kind] }));
const fitsSearch = (one, { id, text }) => (!id || one.id === id.trim()) && (!text || mentions([one.facts], text));
const searchFields = () => [field("id", "Case id", CASE_KEYS), field("text", "Text", CASE_KEYS)];
