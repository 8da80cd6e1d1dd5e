// Building elements from text that nobody has vouched for.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

/** Control, bidirectional and invisible characters. Tabs, newlines and the joiners that scripts and emoji need stay. */
const hidden = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u115f\u1160\u3164\uffa0]/gu;

/**
 * Spells out whatever could hide or reorder text.
 * @param {string} text
 * @returns {string}
 */
export function visible(text) {
  return text.replaceAll("\r\n", "\n").replace(hidden, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
}

/**
 * Makes an element. Strings among its children become visible text, never markup.
 * @param {string} name a tag and its classes, as in "button.primary"
 * @param {Record<string, any> | Child} [first] attributes, with listeners as onclick and the like; or the first child
 * @param {Child[]} children
 * @returns {any}
 */
export function el(name, first, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (first?.constructor !== Object) return fill(element, /** @type {Child} */ (first), children);
  for (const [key, value] of Object.entries(first)) {
    if (typeof value === "function") element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 * @returns {E}
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of /** @type {any[]} */ (children).flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(String(child)));
  }
  return element;
}

/**
 * Makes a button that shows its key.
 * @param {string} label
 * @param {string} key
 * @param {(event: Event) => void} onclick
 * @returns {HTMLButtonElement}
 */
export function button(label, key, onclick) {
  return el("button", { type: "button", onclick }, label, key && el("kbd", { "aria-hidden": "true" }, key));
}

/**
 * Makes a list of labelled values, without the empty ones.
 * @param {[string, Child][]} pairs
 * @returns {HTMLElement}
 */
export function facts(pairs) {
  return el("dl.facts", pairs.filter(([, value]) => value).map(([label, value]) => [el("dt", label), el("dd", value)]));
}

/**
 * Reports whether a key press is a plain one, and not text for a field.
 * @param {KeyboardEvent} event
 * @returns {boolean}
 */
export function isShortcut(event) {
  const typing = /** @type {Element} */ (event.target).matches("input, textarea, select");
  return !typing && !event.ctrlKey && !event.metaKey && !event.altKey;
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} whether it is Ctrl+Enter or Cmd+Enter
 */
export function isSend(event) {
  return event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat;
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}
