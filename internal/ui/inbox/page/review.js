// A review: its kind's view in a sandboxed frame, and the page's own controls for sending what the view drafts.

import { button, el, fill } from "/kit/dom.js";
import { post } from "./api.js";
import { drafts, places } from "./drafts.js";
import { actionBar, notice } from "./parts.js";

/** How long after its frame has loaded a view may take to ask for its review, in milliseconds. */
const patience = 2000;
/** @type {WeakMap<HTMLIFrameElement, (message: any) => void>} */
const listeners = new WeakMap();

const frames = () => [...document.querySelectorAll("iframe")];
const theme = () => document.documentElement.dataset.theme ?? "";

addEventListener("message", ({ source, data }) => {
  const frame = frames().find((other) => other.contentWindow === source);
  if (frame) listeners.get(frame)?.(data);
});

/** Passes a change of theme on to the views. */
export function themeViews() {
  for (const frame of frames()) frame.contentWindow?.postMessage({ theme: theme() }, "*");
}

/**
 * @param {import("./request.js").Detail} request
 * @param {(verb: string, body: object) => Promise<void>} end
 * @returns {import("./request.js").Parts}
 */
export function reviewParts(request, end) {
  const { id, review } = request;
  let ended = request.state !== "pending";
  const bar = ended ? undefined : decisionBar(request, end);
  if (!review) return { body: notice("This review cannot be shown", request.problem), bar, close: () => bar?.close() };

  const frame = el("iframe", { "data-entry": true, sandbox: "allow-scripts", title: "The review", src: `/kinds/${request.label}/view.html` });
  const problem = el("p.banner.bad", { role: "alert" });
  /** @param {object} message */
  const tell = (message) => frame.contentWindow?.postMessage(message, "*");
  /** @param {string} fault why the view cannot be trusted to have shown the review, or "" */
  const setFault = (fault) => {
    fill(problem, fault && `The view of the kind ${request.label} failed: ${fault.slice(0, 300)} ${ended ? "" : "You can stop the task, or answer with wicket decide."}`);
    if (!ended) bar?.allowSending(!fault);
  };
  let heard = false;
  frame.addEventListener("load", () => setTimeout(() => heard || setFault("it never asked for its review. Its script may be missing, inline, or not valid."), patience));
  listeners.set(frame, (message) => {
    heard = true;
    if (message.ready) {
      setFault("");
      tell({ theme: theme(), review: { ...review, ended, decision: ended ? review.decision : drafts.get(id), place: places.get(id) } });
    } else if (message.failed) {
      setFault(`${message.failed}.`);
    } else if (message.read) {
      post(`requests/${id}/read`, message.read).then((parsed) => tell({ parsed, number: message.number }), (error) => setFault(`${error.message}.`));
    } else if (message.place) {
      places.set(id, message.place);
    } else if (message.draft) {
      if (!ended) bar?.update({ ...message.draft, note: drafts.get(id)?.note });
    } else if (document.activeElement !== frame) {
      // Keys count only from a view that the person is in.
    } else if (message.key === "Send" && navigator.userActivation.isActive) {
      bar?.send.click();
    } else if (["Escape", "?", "m"].includes(message.key)) {
      frame.dispatchEvent(new KeyboardEvent("keydown", { key: message.key, bubbles: true }));
    }
  });
  const close = () => {
    ended = true;
    bar?.close();
    tell({ ended });
  };
  return { body: [problem, frame], bar, close };
}

/**
 * @param {import("./request.js").Detail} request
 * @param {(verb: string, body: object) => Promise<void>} end
 */
function decisionBar({ id, review }, end) {
  const progress = el("span.faint.progress");
  const total = review?.items.length;
  const paint = () => {
    const decided = drafts.get(id)?.items?.filter((/** @type {import("/kit/sheet.js").Answer} */ item) => item.verdict || item.value !== undefined).length ?? 0;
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
  const send = button("Send", "Ctrl ↵", () => bar.attempt(() => end("decision", drafts.get(id) ?? {})));
  Object.assign(send, { className: "primary send", disabled: true });
  const bar = actionBar(el("div.controls",
    Object.assign(button("Stop the task", "", () => bar.attempt(() => end("discard", { reason: note.value }))), { className: "danger" }),
    note,
    progress,
    review && send,
  ));
  paint();
  return { ...bar, update, send, allowSending: (/** @type {boolean} */ allowed) => (send.disabled = !allowed) };
}
