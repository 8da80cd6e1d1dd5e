// A page for each session: its report, and its steps.

import { counted, el, fill } from "/kit/dom.js";
import { get } from "./api.js";
import { Pager } from "./pager.js";
import { Pane } from "./pane.js";
import { badge, baseName, byline, when } from "./parts.js";
import { timeline } from "./timeline.js";

/** @typedef {{id: string, agent: string, project: string, last: string, calls: number, live: boolean}} Session */
/** @typedef {{text: string, command?: string}} Line */
/** @typedef {{label: string, lead: Line, lines?: Line[], warning?: boolean}} Section */

/** How many of a section's lines show before it is opened. */
const firstLines = 4;
let decisions = 0;

/** Says that the ledger has changed, and with it perhaps what waits in a report. */
export function reportsAreStale() {
  decisions++;
}

/**
 * @param {Line} line
 * @returns {HTMLElement}
 */
function showLine({ text, command }) {
  return el("div.told", el("span", text), command && el("code.faint", command));
}

/**
 * @param {Section} section
 * @returns {HTMLElement[]}
 */
function showSection({ label, lead, lines = [], warning }) {
  const rest = lines.slice(firstLines);
  return [
    el(warning ? "dt.caution" : "dt", label),
    el("dd", showLine(lead), el("div.lines",
      lines.slice(0, firstLines).map(showLine),
      rest.length > 0 && el("details", el("summary.faint", `${rest.length} more`), rest.map(showLine)),
    )),
  ];
}

/**
 * @param {Session} session
 * @param {import("./pane.js").Showing} showing
 * @returns {Promise<import("/kit/dom.js").Child>}
 */
async function detail(session, showing) {
  const [headline, report] = [el("span"), el("dl.facts.report", el("dt", "Summing up…"))];
  let [asked, shown, busy] = ["", "", false];
  const loadReport = async () => {
    /** @type {{headline: string, sections?: Section[], nothing: string}} */
    const summed = await get(`sessions/${session.id}`, { project: session.project });
    fill(headline, summed.headline);
    const content = JSON.stringify([summed.sections, summed.nothing]);
    if (content !== shown) fill(report, summed.sections?.map(showSection), summed.nothing && [el("dt", "None"), el("dd.faint", summed.nothing)]);
    shown = content;
  };
  const steps = timeline(session, () => {
    reportsAreStale();
    pager.refresh();
  });
  showing.update = async (/** @type {Session} */ now) => {
    const state = JSON.stringify([now, decisions]);
    if (busy || state === asked) return;
    [asked, busy] = [state, true];
    await Promise.all([steps.refresh(), loadReport()]).catch((error) => fill(report, el("dt.caution", "Not known"), el("dd", error.message)));
    busy = false;
  };
  showing.update(session);
  return [
    el("header", el("h2", `${session.agent} in ${baseName(session.project)}`), byline(el("code", session.id), session.project, headline)),
    el("div.body.wide", { tabindex: 0, "data-entry": true }, report, steps.element),
  ];
}

/** @type {Pager<Session>} */
const pager = new Pager((last) => get("sessions", { before: last?.last ?? "" }), (rows) => sessions.set(rows));

/** @type {Pane} */
export const sessions = new Pane({
  name: "Sessions", load: () => pager.refresh(), nearEnd: () => pager.more(), detail,
  summary: (/** @type {Session} */ session) => [
    el("div.summary", `${session.agent} in ${baseName(session.project)}`),
    el("div.under", session.live && badge("running"), byline(counted(session.calls, "call"), when(session.last))),
  ],
  empty: ["No sessions", "Start one with wicket claude, or another agent's name."],
});
