// Small pieces that every section uses.

import { el, fill } from "/kit/dom.js";

/** @typedef {import("/kit/dom.js").Child} Child */

/** @type {Record<string, string>} */
const tones = {
  L2: "warn", L3: "bad", pending: "warn", approved: "good", used: "good", decided: "good", active: "good",
  denied: "bad", discarded: "bad", revoked: "bad", refused: "bad", running: "good", merge: "warn", restore: "good", replace: "warn", remove: "bad",
};
let toastTimer = 0;

/**
 * @param {string} id
 * @returns {any}
 */
export function byId(id) {
  return document.getElementById(id);
}

/**
 * @param {string} word
 * @returns {HTMLElement}
 */
export function badge(word) {
  return el(Object.hasOwn(tones, word) ? `span.badge.${tones[word]}` : "span.badge", word);
}

/** @param {string} text */
export function toast(text) {
  fill(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), 4000);
}

/**
 * @param {string} time
 * @returns {string} as in "5 min. ago"
 */
function relative(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60000;
  if (Math.abs(minutes) < 1) return minutes > 0.1 ? "in under a minute" : "just now";
  /** @type {[Intl.RelativeTimeFormatUnit, number]} */
  const [unit, length] = Math.abs(minutes) < 90 ? ["minute", 1] : Math.abs(minutes) < 2880 ? ["hour", 60] : ["day", 1440];
  return new Intl.RelativeTimeFormat("en", { style: "short" }).format(Math.round(minutes / length), unit);
}

/**
 * @param {string} time
 * @returns {HTMLElement} which keeps itself up to date
 */
export function when(time) {
  return el("time", { datetime: time, title: new Date(time).toLocaleString() }, relative(time));
}

setInterval(() => document.querySelectorAll("time").forEach((time) => fill(time, relative(time.dateTime))), 30000);

/**
 * @param {Child[]} parts
 * @returns {HTMLElement} those that are not empty, on one quiet line
 */
export function byline(...parts) {
  return el("div.faint.byline", parts.filter(Boolean).map((part, i) => [i > 0 && " · ", part]));
}

/**
 * @param {string} title
 * @param {Child} advice
 * @returns {HTMLElement}
 */
export function notice(title, advice) {
  return el("div.notice", el("h2", title), el("p.faint", advice));
}

/**
 * @param {string} label
 * @param {() => unknown} search runs once the typing pauses
 * @returns {HTMLInputElement}
 */
export function searchBox(label, search) {
  let typing = 0;
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, 100);
  };
  return el("input.grow", { type: "search", placeholder: label, "aria-label": label, oninput });
}

/**
 * @param {string} path
 * @returns {string} its last part
 */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Makes the bar of actions under a detail, with a line for what went wrong.
 * Its controls are off for its first half second, so that a click or a key meant for what was there before does nothing.
 * @param {Child[]} controls
 * @returns {{element: HTMLElement, attempt: (act: () => Promise<void>) => Promise<void>, close: () => void}}
 */
export function actionBar(...controls) {
  const problem = el("p.problem", { role: "alert" });
  const element = el("footer", { "aria-busy": "true" }, problem, controls);
  setTimeout(() => (element.ariaBusy = "false"), 500);
  /** @param {() => Promise<void>} act */
  const attempt = async (act) => {
    if (element.ariaBusy === "true" || element.matches(".closed")) return;
    element.ariaBusy = "true";
    try {
      fill(problem);
      await act();
    } catch (error) {
      fill(problem, /** @type {Error} */ (error).message);
    }
    element.ariaBusy = "false";
  };
  // A field keeps the focus, so that the rest of the typing is not taken for the page's keys.
  const close = () => {
    element.classList.add("closed");
    for (const field of element.querySelectorAll("input")) field.readOnly = true;
    for (const control of element.querySelectorAll("button")) control.disabled = true;
  };
  return { element, attempt, close };
}
