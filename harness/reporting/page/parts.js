// What every view is built from. Text only ever enters the page as text nodes, never as markup.
"use strict";

const METRICS = {
  acc: "Accuracy",
  macro_p: "Macro-P",
  macro_r: "Macro-R",
  macro_f1: "Macro-F1",
  case_acc: "Case accuracy",
  ceiling: "Ceiling",
};
const KINDS = {
  right: "right",
  wrong_charge: "wrong charge",
  wrong_defendant: "right charge, wrong defendant",
  off_list: "off-list",
  unanswered: "unanswered",
  cut_off: "cut off",
};

// `tag` is a name with classes, such as "td.number". Attributes named on... are listeners.
function build(create, tag, attributes, children) {
  const [name, ...classes] = tag.split(".");
  const node = create(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") node.style.cssText = value;
    else if (isShown(value)) node.setAttribute(key, value);
  }
  return fill(node, children);
}

const isShown = (value) => value !== null && value !== undefined && value !== false;
const el = (tag, attributes = {}, ...children) =>
  build((name) => document.createElement(name), tag, attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build((name) => document.createElementNS("http://www.w3.org/2000/svg", name), tag, attributes, children);

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (isShown(child)) node.append(child);
  return node;
}

// 56.25 is 56.2, as in the terminal: a tie goes to the even digit.
const percent = (value) => (isShown(value) ? (value % 1 === 0.25 ? value - 0.05 : value).toFixed(1) : "");
const whole = (value) => value.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const distinct = (values) => [...new Set(values)];
const runLink = (name) => `#${new URLSearchParams({ run: name })}`;
const hint = (...text) => el("p.hint", {}, text);
const card = (id, title, ...body) => el("section", { id }, el("h2", {}, title), body);

function score(value, low, high) {
  return [el("b", {}, percent(value)), isShown(low) && el("small", {}, `${percent(low)}–${percent(high)}`)];
}

// Round ends that take in all these percentages.
function axisAround(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const step = most - least > 60 ? 20 : 10;
  const low = Math.min(100 - step, Math.floor(least / step) * step);
  return { low, high: Math.max(low + step, Math.ceil(most / step) * step), step };
}

function bar(value) {
  return el("span.bar", {}, el("i", { style: `width:${value}%` }));
}

// `options` are [value, text] pairs.
function choice(label, options, chosen, onChange) {
  const menu = el(
    "select",
    { "aria-label": label, onchange: () => onChange(menu.value) },
    options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
  return el("label", {}, el("span", {}, label), menu);
}

function search(label, text, onChange) {
  const oninput = (event) => onChange(event.target.value);
  return el("label", {}, el("span", {}, label), el("input", { type: "search", value: text, oninput }));
}

const mentions = (texts, query) => texts.join(" ").toLowerCase().includes(query.trim().toLowerCase());

// Columns have a title and a `cell`; those with a `value` sort. `order` is {key, descending}.
const sortableTable = (columns, rows, order, onSort) => tableOfBlocks(columns, [{ rows }], order, onSort);

// Each block's rows are sorted on their own, under its heading if it has one.
function tableOfBlocks(columns, blocks, order = {}, onSort = null) {
  const { value } = columns.find((column) => column.value && column.key === order.key) ?? { value: () => 0 };
  const compare = (first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === null || b === null) return (a === null) - (b === null);
    const rising = typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b;
    return order.descending ? -rising : rising;
  };
  const cell = (name, column) => (column.text ? name : `${name}.number`);
  const heading = (column) => {
    if (!column.value) return el(cell("th", column), {}, column.title);
    const active = column.key === order.key;
    const onclick = () => onSort({ key: column.key, descending: active ? !order.descending : !column.text });
    const direction = active && (order.descending ? "descending" : "ascending");
    return el(cell("th", column), { "aria-sort": direction }, el("button", { onclick }, column.title));
  };
  const line = (row) => el("tr", {}, columns.map((column) => el(cell("td", column), {}, column.cell(row))));
  const head = el("thead", {}, el("tr", {}, columns.map(heading)));
  const divider = (text) => el("tr", {}, el("th", { colspan: columns.length, scope: "rowgroup" }, text));
  const body = (block) => el("tbody", {}, block.heading ? divider(block.heading) : null, [...block.rows].sort(compare).map(line));
  return el("div.scroll", {}, el("table", {}, head, blocks.map(body)));
}

// Each file in data/ is a script that calls `receive`.
const requested = new Map();
const waiting = new Map();

function load(name) {
  if (!requested.has(name)) {
    const request = (resolve, reject) => {
      waiting.set(name, resolve);
      const onerror = () => reject(new Error(`data/${name}.js is missing. Run harness report again.`));
      document.head.append(el("script", { src: `data/${name}.js`, onerror }));
    };
    requested.set(name, new Promise(request));
  }
  return requested.get(name);
}

function receive(name, value) {
  waiting.get(name)(value);
}

// A node that fills itself once its content has loaded.
function later(content) {
  const node = el("div", {}, hint("Loading…"));
  content.then((parts) => fill(node, parts)).catch((error) => fill(node, el("p.gap", {}, error.message)));
  return node;
}
