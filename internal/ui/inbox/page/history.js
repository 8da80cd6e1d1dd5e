// Every request there has been, a page at a time, with search.

import { el } from "/kit/dom.js";
import { get } from "./api.js";
import { Pane } from "./pane.js";
import { requestDetail, requestSummary } from "./request.js";

/** @type {import("./api.js").Request[]} */
let rows = [];
/** Counts searches, so that a slow answer to an old one is dropped. */
let searches = 0;
let mayHaveMore = false;
let typing = 0;

export const search = el("input.grow", {
  type: "search", placeholder: "Search (/)", "aria-label": "Search the history",
  oninput: () => {
    clearTimeout(typing);
    typing = setTimeout(restart, 100);
  },
  onkeydown: (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" || event.key === "ArrowDown") history.list.focus();
  },
});
const only = el("select", { "aria-label": "Show", onchange: restart },
  ["", "commands", "reviews", "pending", "decided", "discarded", "withdrawn", "expired"].map((value) => el("option", { value }, value || "all")),
);

/**
 * @param {number} before a cursor, or 0 for the newest
 * @param {(page: import("./api.js").Request[]) => void} take
 */
async function fetchPage(before, take) {
  const asked = searches;
  const page = await get("history", { text: search.value, only: only.value, before: String(before) });
  if (asked !== searches) return;
  take(page);
  history.set(rows);
}

function restart() {
  searches++;
  rows = [];
  history.selected = "";
  history.list.scrollTop = 0;
  return load();
}

/** Loads the newest page, and keeps the older rows that follow on from it. */
function load() {
  return fetchPage(0, (page) => {
    const joint = rows.findIndex((row) => row.id === page.at(-1)?.id);
    rows = joint < 0 ? page : page.concat(rows.slice(joint + 1));
    mayHaveMore = page.length > 0;
  });
}

function nearEnd() {
  const last = rows.at(-1);
  if (!mayHaveMore || !last) return;
  mayHaveMore = false;
  fetchPage(last.cursor, (page) => {
    if (rows.at(-1)?.id === last.id) rows = rows.concat(page);
    mayHaveMore = page.length > 0;
  });
}

export const history = new Pane({
  name: "History", tools: [search, only], load, nearEnd, detail: requestDetail,
  summary: (row) => requestSummary(row, true),
  empty: ["Nothing found", "Search looks in the command, title, rule, agent, folder and reason."],
});
