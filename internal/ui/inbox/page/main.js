// The page's sections, its keys, and its live connection.

import { button, el, fill, isSend, isShortcut } from "/kit/dom.js";
import { follow, signIn } from "./api.js";
import { keepDrafts } from "./drafts.js";
import { grants } from "./grants.js";
import { history, search } from "./history.js";
import { Pane } from "./pane.js";
import { byId, notice, toast } from "./parts.js";
import { requestDetail, requestSummary } from "./request.js";
import { themeViews } from "./review.js";
import { reportsAreStale, sessions } from "./sessions.js";
import { undo } from "./undo.js";

const waiting = new Pane({
  name: "Waiting", detail: requestDetail,
  summary: (row) => requestSummary(row, false),
  empty: ["Nothing is waiting", "Cards and reviews from every session appear here as they arrive."],
});
const panes = [waiting, history, grants, undo, sessions];
const tabs = panes.map((pane, i) => el("button", { title: `Key ${i + 1}`, "aria-keyshortcuts": i + 1, onclick: () => show(pane) }, pane.source.name));
const count = el("span.count");
let current = waiting;

/** Grants expire and steps are taken with no word from the server, so the page looks this often, in milliseconds. */
const refreshEvery = 2000;
let refreshing = 0;

async function refresh() {
  refreshing++;
  await current.source.load?.().catch((error) => byId("offline").hidden && toast(error.message));
  refreshing--;
}

/**
 * Scrolls what is selected, wherever the focus is.
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key was one that does
 */
function scrollDetail({ key, target }) {
  const body = current.detail.querySelector(".body");
  const lines = /** @type {Element} */ (target).matches(".answer input") ? 40 : 0;
  const page = 0.8 * (body?.clientHeight ?? 0);
  const by = { PageDown: page, PageUp: -page, ArrowDown: lines, ArrowUp: -lines }[key];
  if (by) body?.scrollBy(0, by);
  return Boolean(by);
}

/** @param {boolean} forGood */
function disconnected(forGood) {
  const advice = forGood ? "The inbox was started anew. Open the new link that it printed." : "Not connected. Is wicket inbox --web running?";
  fill(byId("offline"), advice).hidden = false;
}

/** @param {Pane} pane */
function show(pane) {
  if (pane !== current) pane.reload(); // the other pane may have changed the same request's draft
  current = pane;
  panes.forEach((other, i) => {
    other.element.hidden = other !== pane;
    tabs[i].ariaCurrent = other === pane ? "page" : null;
  });
  pane.list.focus();
  refresh();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
  themeViews();
}

/** @type {Record<string, () => void>} */
const keys = {
  j: () => current.step(1),
  k: () => current.step(-1),
  ArrowDown: () => current.step(1),
  ArrowUp: () => current.step(-1),
  Enter: () => current.enter(),
  m: () => current.detail.querySelector(".note")?.focus(),
  t: switchTheme,
  "?": () => byId("help").showModal(),
  "/": () => {
    show(history);
    search.select();
  },
  ...Object.fromEntries(panes.map((pane, i) => [i + 1, () => show(pane)])),
};

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {Element} */ (event.target);
  if (document.querySelector("dialog[open]")) return;
  // A step of a session is opened by Enter, and its page scrolled by arrows, as anywhere.
  if (target.closest(".body") && ["Enter", "ArrowDown", "ArrowUp"].includes(event.key) && !isSend(event)) return;
  if (event.key === "Escape") current.list.focus();
  else if (isSend(event)) current.detail.querySelector(".send")?.click();
  else if (isShortcut(event) && keys[event.key] && !(event.key === "Enter" && (event.repeat || target.matches("button")))) keys[event.key]();
  else if (!scrollDetail(event)) return;
  event.preventDefault();
}

/** @param {import("./api.js").Request[]} rows */
function arrive(rows) {
  byId("offline").hidden = true;
  const known = new Set(waiting.rows.map((row) => row.id));
  const fresh = rows.findLast((row) => !known.has(row.id));
  if (fresh && count.textContent && (known.size || current !== waiting)) toast(`New: ${fresh.summary.slice(0, 80)}`);
  document.title = rows.length ? `(${rows.length}) wicket` : "wicket";
  fill(count, rows.length).classList.toggle("some", rows.length > 0);
  keepDrafts(rows);
  reportsAreStale();
  waiting.set(rows);
  refresh();
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
addEventListener("hashchange", () => location.reload()); // a new link, pasted over this page's address
try {
  await signIn();
  tabs[0].append(count);
  fill(byId("tabs"), tabs);
  fill(byId("settings"), button("Theme", "t", switchTheme), button("Keys", "?", keys["?"]));
  fill(byId("main"), panes.map((pane) => pane.element));
  addEventListener("keydown", press);
  show(waiting);
  follow(arrive, disconnected);
  setInterval(() => !refreshing && !document.hidden && byId("offline").hidden && refresh(), refreshEvery);
  byId("toast").addEventListener("click", () => toast(""));
} catch (error) {
  fill(byId("main"), notice(/** @type {Error} */ (error).message, ["Press Enter where ", el("code", "wicket inbox --web"), " is running, for a new one."]));
}
