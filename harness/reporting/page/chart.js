// Draws a chart that harness/reporting/charts defines, as plain SVG whose marks are links.
"use strict";

const WIDEST_CHART = 900;

// A chart of fixed cells keeps its size. Any other takes the width of its place on the page.
function chart(spec, marks) {
  const node = el("div.chart", { "aria-busy": "true" });
  const isFluid = typeof spec.width === "number";
  let drawnFor = null;
  new ResizeObserver(async () => {
    const width = isFluid ? Math.min(node.clientWidth, WIDEST_CHART) : null;
    if (!node.clientWidth || (node.firstChild && width === drawnFor)) return;
    drawnFor = width;
    const drawing = await svgOf(spec, marks, width).catch((error) => gap(error.message));
    if (width === drawnFor) fill(node, drawing).removeAttribute("aria-busy");
  }).observe(node);
  return node;
}

async function svgOf(spec, marks, width) {
  const [embed, { theme }] = await Promise.all([load("vega"), load("summary")]);
  const values = marks.map(({ link, ...mark }) => ({ ...mark, href: link && linkTo(link) }));
  const fitted = width && { width, autosize: { type: "fit-x", contains: "padding" } };
  const config = { ...theme, background: null };
  // With `ast`, Vega interprets its expressions, as the page's policy forbids eval.
  const options = { ast: true, renderer: "svg", actions: false, defaultStyle: false, tooltip: false, logLevel: 1 };
  const { view, finalize } = await embed(el("div"), { ...spec, ...fitted, data: { values }, config }, options);
  const drawing = new DOMParser().parseFromString(await view.toSVG(), "image/svg+xml").documentElement;
  finalize();
  for (const mark of drawing.querySelectorAll("path[aria-label]")) {
    const title = document.createElementNS(drawing.namespaceURI, "title");
    mark.append(fill(title, mark.getAttribute("aria-label")));
  }
  return drawing;
}

function panelFigure({ title, subtitle, spec, marks }) {
  return el("figure", {}, el("figcaption", {}, title, el("small", {}, subtitle)), chart(spec, marks));
}
