// The facts, with evidence or annotated elements in colour.
"use strict";

const SOURCES = { evidence: "model's evidence", elements: "annotated elements" };
const GOLDEN_ANGLE = 137.5; // any number of hues, each far from those before it

const colourOf = (position) => `hsl(${212 + GOLDEN_ANGLE * position} 85% 55% / 0.3)`;
const swatch = (text, position) => el("span.name", { style: `background:${colourOf(position)}` }, text);

function highlightedFacts(one, lang) {
  const sources = Object.keys(SOURCES).filter((source) => one.defendants.some((defendant) => defendant[source].length));
  if (!sources.length) return el("p.facts", { lang }, one.facts);
  const people = one.defendants.map((defendant, at) => [String(at + 1), nameOf(defendant)]);

  // Several defendants get a colour each. For one alone, each charge or kind of element does.
  function draw() {
    const whose = chosen("of", people.map(([number]) => number), "");
    const shown = whose ? [one.defendants[whose - 1]] : one.defendants;
    const source = chosen("highlight", sources);
    const labels = shown.length === 1 ? distinct(shown[0][source].map(([, , label]) => label)) : [];
    const spans = shown.flatMap((defendant, at) =>
      defendant[source].map(([start, end, label]) => ({
        start,
        end,
        colour: colourOf(labels.length ? labels.indexOf(label) : at),
        title: `${nameOf(defendant)}: ${label}`,
      })),
    );
    const key = labels.length ? labels : shown.map(nameOf);
    return [el("p.key", {}, key.map(swatch)), el("p.facts", { lang }, marked(one.facts, spans))];
  }

  const controls = el(
    "div.controls",
    {},
    menu("highlight", "Highlight", sources.map((source) => [source, SOURCES[source]])),
    people.length > 1 && menu("of", "Of", [["", "every defendant"], ...people]),
  );
  return [controls, region(["highlight", "of"], draw)];
}

// Passages overlap, so the text is cut at every edge; a shared piece gets stripes.
function marked(facts, spans) {
  const characters = Array.from(facts); // offsets count code points
  const edges = distinct([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])]).sort((a, b) => a - b);
  return edges.slice(1).map((end, at) => {
    const text = characters.slice(edges[at], end).join("");
    const covering = spans.filter((span) => span.start < end && span.end >= end);
    if (!covering.length) return text;
    const colours = distinct(covering.map((span) => span.colour));
    const stripes = colours.map((colour, n) => `${colour} 0 ${(100 * (n + 1)) / colours.length}%`);
    const title = distinct(covering.map((span) => span.title)).join("\n");
    return el("mark", { title, style: `background:linear-gradient(${stripes})` }, text);
  });
}
