// Tables. Columns have a title, a `cell` and any `style`; those with a `value` sort.
"use strict";

const SORT_KEYS = ["sort", "order"];

const table = (columns, rows, usualSort) => tableOfBlocks(columns, [{ rows }], usualSort);

// Each block's rows are sorted on their own, under its heading if it has one.
function tableOfBlocks(columns, blocks, usualSort) {
  const sortable = columns.filter((column) => column.value);
  const key = chosen("sort", sortable.map((column) => column.key), usualSort);
  const sorted = sortable.find((column) => column.key === key);
  const order = chosen("order", ["ascending", "descending"], sorted?.text ? "ascending" : "descending");
  const reversed = order === "ascending" ? "descending" : "ascending";

  function compare(first, second) {
    if (!sorted) return 0;
    const [a, b] = [sorted.value(first), sorted.value(second)];
    if (!isShown(a)) return isShown(b) ? 1 : 0;
    if (!isShown(b)) return -1;
    const rising = sorted.text ? a.localeCompare(b, undefined, { numeric: true }) : a - b;
    return order === "ascending" ? rising : -rising;
  }

  const tag = (name, column) => [name, !column.text && "number", column.style].filter(Boolean).join(".");
  function heading(column) {
    if (!column.value) return el(tag("th", column), {}, column.title);
    const onclick = () => go({ sort: column.key, order: column === sorted && reversed, ...column.alsoChooses });
    const button = el("button", { onclick, "data-key": `sort ${column.key} ${blocks[0].name}` }, column.title);
    return el(tag("th", column), { "aria-sort": column === sorted && order }, button);
  }

  const line = (row) => el("tr", {}, columns.map((column) => el(tag("td", column), {}, column.cell(row))));
  const divider = (text) => el("tr", {}, el("th", { colspan: columns.length, scope: "rowgroup" }, text));
  const body = (block) => el("tbody", {}, block.heading ? divider(block.heading) : null, [...block.rows].sort(compare).map(line));
  return el("table", {}, el("thead", {}, el("tr", {}, columns.map(heading))), blocks.map(body));
}

const scrolling = (content) => el("div.scroll", {}, content);
