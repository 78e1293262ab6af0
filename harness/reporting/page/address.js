// The address after # holds every choice, so that a link, a reload and Back all keep it.
"use strict";

const followers = new Set();

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (choices) => `#${new URLSearchParams(Object.entries(choices).filter(([, value]) => value))}`;
const linkWith = (changes) => linkTo({ ...address(), ...changes });

// The choice under `key` if it is one of `allowed`, and otherwise the usual one.
const chosen = (key, allowed, usual = allowed[0]) => (allowed.includes(address()[key]) ? address()[key] : usual);
const chosenMetric = () => chosen("score", Object.keys(CHARTED), "macro_f1");

// With `replace`, Back skips the present address.
function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", linkWith(changes));
  dispatchEvent(new Event("hashchange"));
}

// Call `update` now, and whenever one of `keys` changes while `node` is on the page.
function follow(node, keys, update) {
  const state = () => JSON.stringify(keys.map((key) => address()[key]));
  followers.add({ node, state, update, last: state() });
  update();
  return node;
}

// A region that is drawn anew. The focus returns to the element with the same data-key.
function region(keys, draw, node = el("div")) {
  return follow(node, keys, () => {
    const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
    fill(node, draw());
    if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  });
}

function refresh() {
  for (const follower of [...followers]) {
    if (!follower.node.isConnected) {
      followers.delete(follower);
    } else if (follower.state() !== follower.last) {
      follower.last = follower.state();
      follower.update();
    }
  }
}
