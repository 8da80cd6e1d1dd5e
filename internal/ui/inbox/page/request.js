// A request, as a row and in full.

import { button, el } from "/kit/dom.js";
import { get, post } from "./api.js";
import { answerBar, cardBody } from "./card.js";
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
 * }} Detail
 */

/**
 * @param {Request} row
 * @param {boolean} withStatus
 * @returns {Child}
 */
export function requestSummary(row, withStatus) {
  return [
    el(/^L\d$/.test(row.label) ? "code.summary" : "div.summary", row.summary),
    el("div.under", badge(row.label), withStatus && badge(row.status), byline(row.project, row.agent, when(row.created))),
  ];
}

/**
 * @param {Request} row
 * @returns {Promise<Child>}
 */
export async function requestDetail(row) {
  /** @type {Detail} */
  const request = await get(`requests/${row.id}`);
  const { card, expires } = request;
  const pending = request.state === "pending";
  /** @type {(verb: string, body?: object) => Promise<void>} */
  const end = async (verb, body) => toast(`${row.id} is ${(await post(`requests/${row.id}/${verb}`, body)).status}.`);
  return [
    el("header",
      el("h2", badge(request.label), card ? card.wants : request.summary),
      byline(el("code", request.id), card?.rule, request.project, !card && request.agent, when(request.created), pending && expires && ["expires ", when(expires)]),
    ),
    card ? [cardBody(card), pending && answerBar(card, end)] : reviewParts(request, end),
    !pending && outcomeBar(request, end),
  ];
}

/**
 * @param {Detail} request
 * @param {(verb: string) => Promise<void>} end
 * @returns {HTMLElement}
 */
function outcomeBar({ status, decision, review }, end) {
  const note = decision?.reason ?? review?.decision?.note;
  const who = decision && [`by ${decision.by}`, decision.via && ` (${decision.via})`, " ", when(decision.at)];
  const bar = actionBar(el("div.controls",
    badge(status),
    el("span.grow", el("span.faint", who || "Nobody answered in time."), note && el("div", note)),
    status === "approved" && button("Revoke the approval", "", () => bar.attempt(() => end("revoke"))),
  ));
  return bar.element;
}
