// A review: its kind's view in a sandboxed frame, and the page's own controls for sending what the view drafts.

import { button, el, fill } from "/kit/dom.js";
import { actionBar, notice } from "./parts.js";

/** @type {Map<string, {items?: {verdict?: string, value?: any}[], note?: string}>} unsent decisions, by request */
const drafts = new Map();
/** @type {WeakMap<HTMLIFrameElement, (message: any) => void>} */
const listeners = new WeakMap();

const frames = () => [...document.querySelectorAll("iframe")];
const theme = () => document.documentElement.dataset.theme ?? "";

addEventListener("message", ({ source, data }) => {
  const frame = frames().find((other) => other.contentWindow === source);
  if (frame) listeners.get(frame)?.(data);
});
addEventListener("beforeunload", (event) => {
  if (drafts.size) event.preventDefault();
});

/** Passes a change of theme on to the views. */
export function themeViews() {
  for (const frame of frames()) frame.contentWindow?.postMessage({ theme: theme() }, "*");
}

/** @param {{id: string}[]} waiting the requests whose drafts are still of use */
export function keepDrafts(waiting) {
  for (const id of drafts.keys()) if (!waiting.some((request) => request.id === id)) drafts.delete(id);
}

/**
 * @param {import("./request.js").Detail} request
 * @param {(verb: string, body: object) => Promise<void>} end
 * @returns {import("/kit/dom.js").Child}
 */
export function reviewParts(request, end) {
  const { id, review } = request;
  const ended = request.state !== "pending";
  const controls = ended ? undefined : decisionBar(request, end);
  if (!review) return [notice("This review cannot be shown", request.problem), controls?.element];

  const frame = el("iframe", { "data-entry": true, sandbox: "allow-scripts", title: "The review", src: `/kinds/${request.label}/view.html` });
  listeners.set(frame, (message) => {
    if (message.ready) {
      frame.contentWindow.postMessage({ theme: theme(), review: { ...review, ended, decision: ended ? review.decision : drafts.get(id) } }, "*");
    } else if (message.draft) {
      controls?.update({ ...message.draft, note: drafts.get(id)?.note });
    } else if (document.activeElement !== frame) {
      // Keys count only from a view that the person is in.
    } else if (message.key === "Send" && navigator.userActivation.isActive) {
      controls?.send();
    } else if (["Escape", "?", "m"].includes(message.key)) {
      frame.dispatchEvent(new KeyboardEvent("keydown", { key: message.key, bubbles: true }));
    }
  });
  return [frame, controls?.element];
}

/**
 * @param {import("./request.js").Detail} request
 * @param {(verb: string, body: object) => Promise<void>} end
 */
function decisionBar({ id, review }, end) {
  const progress = el("span.faint.progress");
  const total = review?.items.length;
  const paint = () => {
    const decided = drafts.get(id)?.items?.filter((item) => item.verdict || item.value !== undefined).length ?? 0;
    fill(progress, total ? `${decided} of ${total} decided` : "");
  };
  /** @param {object} decision */
  const update = (decision) => {
    drafts.set(id, decision);
    paint();
  };
  const note = el("input.grow.note", {
    value: drafts.get(id)?.note, placeholder: "A note for the agent (m)", "aria-label": "A note for the agent",
    oninput: () => update({ ...drafts.get(id), note: note.value || undefined }),
  });
  const send = () => bar.attempt(() => end("decision", drafts.get(id) ?? {}));
  const bar = actionBar(el("div.controls",
    Object.assign(button("Stop the task", "", () => bar.attempt(() => end("discard", { reason: note.value }))), { className: "danger" }),
    note,
    progress,
    review && Object.assign(button("Send", "Ctrl ↵", send), { className: "primary send" }),
  ));
  paint();
  return { element: bar.element, update, send };
}
