// A view's link to the inbox page. The view shows a payload and drafts a decision; only the page sends it.

import { isSend, isShortcut } from "./dom.js";

/**
 * @typedef {object} Review
 * @property {any} payload
 * @property {{id: string, title: string, text?: string}[]} items what the manifest says there is to decide
 * @property {any} decision the draft so far, or the decision if the review has ended
 * @property {boolean} ended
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
    addEventListener("message", ({ source, data }) => {
      if (source !== parent) return;
      if (data.enter) window.focus();
      if ("theme" in data) document.documentElement.dataset.theme = data.theme;
      if (data.review) resolve(data.review);
    });
    tell({ ready: true });
  });
}
