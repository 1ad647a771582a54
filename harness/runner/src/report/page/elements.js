// Small elements. Every text of a user's passes through `h`, which makes a text node of it.
/* exported link, button, badge, tableRow, bullets, byId, field, counted, place, dates */
"use strict";

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * An element with these classes and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {...Child} children
 */
function h(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? plain(child) : child);
  }
  return element;
}

/** The text, with what is invisible or reorders it written as an escape. @param {string} text */
function plain(text) {
  const hidden = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
  return text.replace(hidden, (letter) => `\\u{${letter.charCodeAt(0).toString(16)}}`);
}

/** A link if the address is `http` or `https`, and else text. @param {string} label @param {string} address */
function link(label, address) {
  if (!/^https?:\/\/\S+$/i.test(address)) return label;
  return Object.assign(h("a", "", label), { href: address, rel: "noreferrer" });
}

/** @param {string} classes @param {string} label @param {() => void} action */
function button(classes, label, action) {
  const element = h("button", classes, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {"button" | "span"} tag @param {string} verdict */
function sign(tag, verdict) {
  return h(tag, `sign ${verdict}${fails(verdict) ? " fails" : ""}`, VERDICTS[verdict]?.sign);
}

/** A verdict's sign and its name. @param {string} verdict */
function badge(verdict) {
  const element = h("span", "verdict", Object.assign(sign("span", verdict), { ariaHidden: "true" }), ` ${verdict}`);
  element.title = VERDICTS[verdict]?.meaning ?? "";
  return element;
}

/** @param {"th" | "td"} tag @param {Child[]} cells */
function tableRow(tag, cells) {
  return h("tr", "", ...cells.map((cell) => h(tag, "", cell)));
}

/** @param {string[]} items */
function bullets(items) {
  return h("ul", "", ...items.map((item) => h("li", "", item)));
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as `main.bicep:6`, or nothing. @param {Place} at */
function place({ file, line }) {
  return file ? `${file}${line ? `:${line}` : ""}` : "";
}

/** @param {Defect} defect */
function dates({ since, until }) {
  return `${since ? `since ${since}, ` : ""}${until ? `fixed ${until}` : "open"}`;
}
