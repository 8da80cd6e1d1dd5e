// Every request there has been, a page at a time, with search.

import { el } from "/kit/dom.js";
import { get } from "./api.js";
import { Pager } from "./pager.js";
import { Pane } from "./pane.js";
import { searchBox } from "./parts.js";
import { requestDetail, requestSummary } from "./request.js";

/** Filters whose value is not their name. */
const groups = /** @type {Record<string, string>} */ ({ all: "", approved: "approved,used,lapsed" });
const filters = [
  "all", "commands", "reviews", "pending", "decided", "approved", "used", "lapsed", "revoked", "refused", "denied", "sent-back", "discarded", "withdrawn", "expired",
];

export const search = searchBox("Search (/)", restart);
search.addEventListener("keydown", ({ key }) => (key === "Enter" || key === "ArrowDown") && history.list.focus());
const only = el("select", { "aria-label": "Show", onchange: restart }, filters.map((name) => el("option", { value: groups[name] ?? name }, name)));

/** @type {Pager<import("./api.js").Request>} */
const pager = new Pager(
  (last) => get("history", { text: search.value, only: only.value, before: String(last?.cursor ?? 0) }),
  (rows) => history.set(rows),
);

function restart() {
  history.forget();
  return pager.restart();
}

export const history = new Pane({
  name: "History", tools: [search, only], load: () => pager.refresh(), nearEnd: () => pager.more(), detail: requestDetail,
  summary: (row) => requestSummary(row, true),
  empty: ["Nothing found", "Search looks in the command, title, rule, agent, folder and reason."],
});
