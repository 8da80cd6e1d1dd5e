// A request, as a row and in full.

import { button, el, fill } from "/kit/dom.js";
import { get, post } from "./api.js";
import { cardParts } from "./card.js";
import { actionBar, badge, byline, toast, when } from "./parts.js";
import { reviewParts } from "./review.js";

/** @typedef {import("/kit/dom.js").Child} Child */
/** @typedef {import("./api.js").Request} Request */

/**
 * @typedef {Request & {
 *   expires?: string,
 *   decision?: {by: string, via?: string, at: string, reason?: string},
 *   card?: import("./card.js").Card,
 *   review?: {payload: any, decision?: any, items: {id: string}[]},
 *   problem?: string,
 *   refused?: string,
 *   granted?: boolean,
 * }} Detail
 */

/** @typedef {{body: Child, bar?: {element: HTMLElement}, close: () => void}} Parts close is for when the request has ended */

/**
 * @param {Request} row
 * @param {boolean} withStatus
 * @returns {Child}
 */
export function requestSummary(row, withStatus) {
  return [
    el(/^L\d$/.test(row.label) ? "code.summary" : "div.summary", row.summary),
    el("div.under", badge(row.label), row.gone ? badge(withStatus ? "changed" : "ended") : withStatus && badge(row.status), byline(row.project, row.agent, when(row.created))),
  ];
}

/**
 * Shows a request. When it ends, only the bars under it change.
 * @param {Request} row
 * @param {import("./pane.js").Showing} showing
 * @returns {Promise<Child>}
 */
export async function requestDetail(row, showing) {
  /** @type {Detail} */
  let request = await get(`requests/${row.id}`);
  const { card, expires } = request;
  const wasPending = request.state === "pending";
  const [outcome, banner] = [el("div"), el("p.banner", { role: "alert" })];
  let [answering, asks, painted] = [false, 0, ""];

  const paint = () => {
    const state = JSON.stringify([request.status, request.granted]);
    if (request.state === "pending" || state === painted) return;
    if (wasPending && !painted && answering) {
      showing.pane.list.focus();
      parts.bar?.element.remove();
    } else if (wasPending && !painted) {
      fill(banner, `This request ended while it was open: it is ${request.status}. Nothing that you typed or chose here was sent.`);
    }
    painted = state;
    parts.close();
    fill(outcome, outcomeBar(request, end, wasPending && showing.pane.source.name === "Waiting" && (() => showing.pane.step(1))));
  };
  const refresh = async () => {
    const ask = ++asks;
    const fresh = await get(`requests/${row.id}`);
    if (ask === asks) request = fresh;
    paint();
  };
  /** @type {(verb: string, body?: object) => Promise<void>} */
  const end = async (verb, body) => {
    answering = true;
    try {
      const { status } = await post(`requests/${row.id}/${verb}`, body);
      toast(`${row.id} is ${verb === "revoke" ? "revoked" : status}.`);
    } catch (error) {
      answering = false;
      throw error;
    }
    await refresh();
  };
  showing.update = (/** @type {Request} */ now) => {
    const mayHaveChanged = request.state === "pending" ? now.gone || now.state !== "pending" : card;
    if (mayHaveChanged) refresh().catch(() => {}); // the page says so when the connection is lost
  };
  const parts = card ? cardParts(request.id, card, wasPending, end) : reviewParts(request, end);
  paint();
  return [
    el("header",
      el("h2", badge(request.label), card ? card.wants : request.summary),
      byline(el("code", request.id), card?.rule, request.project, !card && request.agent, when(request.created), wasPending && expires && ["expires ", when(expires)]),
    ),
    banner, parts.body, parts.bar?.element, outcome,
  ];
}

/**
 * @param {Detail} request
 * @param {(verb: string) => Promise<void>} end
 * @param {(() => void) | false} next
 * @returns {HTMLElement}
 */
function outcomeBar({ status, decision, review, refused, granted }, end, next) {
  const note = decision?.reason ?? review?.decision?.note;
  const who = decision && [refused && "approved ", `by ${decision.by}`, decision.via && ` (${decision.via})`, " ", when(decision.at)];
  const revocable = [status === "approved" && "the approval", granted && "its grant"].filter(Boolean).join(" and ");
  const bar = actionBar(el("div.controls",
    badge(status),
    el("span.grow.outcome", el("span.faint", who || "Nobody answered in time."), note && el("div", note), refused && el("div", `wicket did not run it: ${refused}.`)),
    revocable && button(`Revoke ${revocable}`, "", () => bar.attempt(() => end("revoke"))),
    next && button("Next", "j", () => bar.attempt(async () => next())),
  ));
  return bar.element;
}
