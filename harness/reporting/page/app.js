// The address after # names the view, so that a run can be bookmarked and Back works.
"use strict";

async function currentView() {
  const summary = await load("summary");
  const name = new URLSearchParams(location.hash.slice(1)).get("run");
  const run = summary.runs.find((one) => one.name === name);
  document.title = run ? run.name : "charge-harness report";
  return run ? runView(run) : leaderboardView(summary);
}

function route() {
  fill(document.querySelector("main"), later(currentView()));
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
route();
