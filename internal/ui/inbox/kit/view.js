// A view's link to the inbox page. The view shows a payload and drafts a decision; only the page sends it.

import { isSend, isShortcut } from "./dom.js";

/**
 * @typedef {object} Review
 * @property {any} payload
 * @property {{id: string, title: string, text?: string}[]} items what the manifest says there is to decide
 * @property {any} decision the draft so far, or the decision if the review has ended
 * @property {boolean} ended turns true if it ends while it is shown
 * @property {any} [place] what the view last gave to keepPlace
 */

/** @param {object} message */
function tell(message) {
  parent.postMessage(message, new URL(location.href).origin);
}

/**
 * Gives the page the decision as it now stands.
 * @param {object} decision
 */
export function draft(decision) {
  tell({ draft: decision });
}

/**
 * Has the page remember where the person is, for when they come back.
 * @param {object} place
 */
export function keepPlace(place) {
  tell({ place });
}

/** @typedef {{markdown: string[], diff: string[]}} Texts */
/** @type {{texts: Texts, answer: Promise<any>} | undefined} what is asked at the end of this task */
let batch;
/** @type {PromiseWithResolvers<any>[]} */
const asked = [];

/**
 * Has wicket parse a text.
 * @param {keyof Texts} format
 * @param {string} text
 * @returns {Promise<any>}
 */
export async function read(format, text) {
  if (!batch) {
    const [texts, reply] = [{ markdown: [], diff: [] }, Promise.withResolvers()];
    const number = asked.push(reply) - 1;
    batch = { texts, answer: reply.promise };
    queueMicrotask(() => {
      batch = undefined;
      tell({ read: texts, number });
    });
  }
  const at = batch.texts[format].push(text) - 1;
  return (await batch.answer)[format][at];
}

/** Waits until all that was asked so far is parsed, and in place. */
export async function allRead() {
  await Promise.all(asked.map((reply) => reply.promise));
  await new Promise((resolve) => setTimeout(resolve));
}

addEventListener("error", ({ message }) => message.startsWith("ResizeObserver") || tell({ failed: message }));
addEventListener("unhandledrejection", ({ reason }) => tell({ failed: String(reason) }));

/**
 * Waits for the review.
 * @returns {Promise<Review>}
 */
export function receive() {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented) return;
    if (isSend(event)) tell({ key: "Send" });
    else if (isShortcut(event) && ["Escape", "?", "m"].includes(event.key)) tell({ key: event.key });
    else return;
    event.preventDefault();
  });
  return new Promise((resolve) => {
    /** @type {Review} */
    let review;
    addEventListener("message", ({ source, data }) => {
      if (source !== parent) return;
      if (data.enter) window.focus();
      if ("theme" in data) document.documentElement.dataset.theme = data.theme;
      if (data.review) resolve((review = data.review));
      if (data.parsed) asked[data.number].resolve(data.parsed);
      if (data.ended && review) freeze(review);
    });
    tell({ ready: true });
  });
}

/**
 * Leaves the focus where it is, so that the rest of the typing goes nowhere.
 * @param {Review} review
 */
function freeze(review) {
  review.ended = true;
  document.body.classList.add("ended");
  for (const field of document.querySelectorAll("input, textarea")) field.setAttribute("readonly", "");
}
