// What every view is built from. Text only ever enters the page as text nodes, never as markup.
"use strict";

const isShown = (value) => value !== null && value !== undefined && value !== false;

// `tag` is a name with classes, such as "td.number". Attributes named on... are listeners.
function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") node.style.cssText = value;
    else if (isShown(value)) node.setAttribute(key, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (isShown(child)) node.append(child);
  return node;
}

// A node that fills itself once its content has loaded.
function later(content) {
  const node = el("div", { "aria-busy": "true" }, hint("Loading…"));
  content
    .then((parts) => fill(node, parts))
    .catch((error) => fill(node, gap(error.message)))
    .finally(() => node.removeAttribute("aria-busy"));
  return node;
}

// 56.25 is 56.2, as in the terminal: a tie goes to the even digit.
const percent = (value) => (isShown(value) ? (value % 1 === 0.25 ? value - 0.05 : value).toFixed(1) : "");
const figure = (value) => (isShown(value) ? value.toLocaleString("en", { maximumSignificantDigits: 3 }) : "");
const whole = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const distinct = (values) => [...new Set(values)];
const joined = (parts) => parts.filter(Boolean).join(" · ");

const hint = (...text) => el("p.hint", {}, text);
const gap = (...text) => el("p.gap", {}, text);
const card = (id, title, ...body) => el("section", { id }, el("h2", { tabindex: -1 }, title), body);
const fold = (title, open, ...body) => el("details", { open }, el("summary", {}, title), body);
const bar = (value) => el("span.bar", {}, el("i", { style: `width:${value}%` }));
const terms = (pairs) => el("dl", {}, pairs.map(([term, meaning]) => [el("dt", {}, term), el("dd", {}, meaning)]));

function score(value, low, high) {
  return [el("b", {}, percent(value)), isShown(low) && el("small", {}, `${percent(low)}–${percent(high)}`)];
}

// Each word of the query must be somewhere in the texts.
function mentions(texts, query = "") {
  const text = texts.join(" ").toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}
