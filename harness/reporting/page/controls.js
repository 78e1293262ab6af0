// Menus and fields, each tied to one key of the address.
"use strict";

const labelled = (label, control) => el("label", {}, el("span", {}, label), control);
const asOptions = (names) => names.map((name) => [name, name]);

// `options` are [value, text] pairs. A new choice clears the keys in `clears`.
function menu(key, label, options, { usual = options[0][0], clears = [] } = {}) {
  const onchange = () => go({ ...Object.fromEntries(clears.map((other) => [other, ""])), [key]: select.value });
  const attributes = { "aria-label": label, "data-key": key, onchange };
  const select = el("select", attributes, options.map(([value, text]) => el("option", { value }, text)));
  const values = options.map(([value]) => value);
  return labelled(label, follow(select, [key], () => (select.value = chosen(key, values, usual))));
}

// A whole query is one step for Back.
function field(key, label, clears = []) {
  const oninput = () => {
    const changes = { ...Object.fromEntries(clears.map((other) => [other, ""])), [key]: input.value };
    go(changes, { replace: Boolean(address()[key] && input.value) });
  };
  const input = el("input", { type: "search", "data-key": key, oninput });
  const update = () => {
    // Setting it needlessly would break off a Chinese input method.
    if (input.value !== (address()[key] ?? "")) input.value = address()[key] ?? "";
  };
  return labelled(label, follow(input, [key], update));
}

const metricMenu = (clears = []) => menu("score", "Score", Object.entries(CHARTED), { usual: "macro_f1", clears });
