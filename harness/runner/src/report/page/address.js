// What the reader is looking at. All of it is in the address, and the page is drawn from it alone.
/* exported FILTERS, NO_FILTERS, go, amend, viewLink, opening, followAddress */
"use strict";

const FILTERS = /** @type {const} */ (["text", "tag", "verdict", "lane"]);
const NO_FILTERS = { text: "", tag: "", verdict: "", lane: "", pages: "" };
/** The open result. `in` is its lane, unless that is the first. */
const NO_RESULT = { case: "", profile: "", in: "" };
/** `all` names the lists that are shown whole, and `at` the section to scroll to. */
const START = { ...NO_FILTERS, ...NO_RESULT, all: "", at: "" };

/** @typedef {typeof START} View */

let view = START;
/** @type {() => void} */
let draw = () => {};

/** Draws the view of the address, now and whenever that changes. @param {() => void} drawView */
function followAddress(drawView) {
  draw = drawView;
  const follow = () => {
    const given = new URLSearchParams(location.hash.slice(1));
    view = { ...START };
    for (const name of /** @type {(keyof View)[]} */ (Object.keys(START))) view[name] = given.get(name) ?? "";
    view.at ||= ["results", "defects"].find((id) => given.has(id)) ?? "";
    draw();
  };
  addEventListener("popstate", follow);
  // A browser may put old values back into the fields after the script has run.
  addEventListener("pageshow", follow);
  follow();
  scrollToSection();
}

/** Goes to another view, from which Back returns to this one. @param {Partial<View>} changes */
function go(changes) {
  const isSame = address(changes) === address({});
  if (!isSame) history.pushState(null, "", address(changes));
  show(changes);
}

/** Changes this view, with no new stop for Back. @param {Partial<View>} changes */
function amend(changes) {
  show(changes);
  history.replaceState(null, "", address({}));
}

/** @param {Partial<View>} changes */
function show(changes) {
  view = { ...view, ...changes };
  draw();
  if (changes.at) scrollToSection();
}

function scrollToSection() {
  if (view.at) document.getElementById(view.at)?.scrollIntoView();
}

/** The address of this view with some changes. @param {Partial<View>} changes */
function address(changes) {
  const given = Object.entries({ ...view, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`.replaceAll("%2F", "/");
}

/** The changes that open a result. @param {Key} key */
function opening(key) {
  return { case: key.case, profile: key.profile, in: key.lane === data.lanes[0]?.[0] ? "" : key.lane };
}

/** A button that looks like a link, and leads to another view. @param {string} label @param {Partial<View>} changes */
function viewLink(label, changes) {
  return button("link", label, () => go(changes));
}
