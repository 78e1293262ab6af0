// Each piece of data is a script that calls `receive`. A report in one file holds them all.
"use strict";

const MISSING = "A file of this report is gone, as after a new harness report. Reload the page.";
const pieces = new Map();
const waiting = new Map();

function load(name) {
  if (!pieces.has(name)) {
    const request = (resolve, reject) => {
      waiting.set(name, resolve);
      document.head.append(el("script", { src: `data/${name}.js`, onerror: () => reject(new Error(MISSING)) }));
    };
    pieces.set(name, new Promise(request));
  }
  return pieces.get(name);
}

function receive(name, value) {
  waiting.get(name)?.(value);
  pieces.set(name, Promise.resolve(value));
}

// A run's answers joined to their cases, with the training cases that were shown to it.
async function loadCases(run) {
  const [dataset, answers] = await Promise.all([load(run.cases), load(run.answers)]);
  const inSplit = (split) => new Map(dataset.cases.filter((one) => one.split === split).map((one) => [one.id, one]));
  const scored = inSplit(run.split);
  const cases = answers.map((answer) => {
    const { defendants, ...gold } = scored.get(answer.id);
    return { ...gold, ...answer, defendants: defendants.map((one, at) => ({ ...one, ...answer.defendants[at] })) };
  });
  return { run, cases, train: inSplit("train"), lang: dataset.language };
}

const inSubset = (one, subset) => subset === "all" || one.hard === (subset === "hard");
const isRight = (one) => one.defendants.every((defendant) => defendant.kind === "right");
