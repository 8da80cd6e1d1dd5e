// What wicket kept, and putting it back.

import { button, counted, el } from "/kit/dom.js";
import { get, post } from "./api.js";
import { Pane } from "./pane.js";
import { actionBar, badge, byline, notice, toast, when } from "./parts.js";

/** @typedef {{kind: string, path: string, ref?: string, commit?: string}} Item */
/** @typedef {{id: string, time: string, command?: string, count: number, items: Item[]}} Kept */
/** @typedef {{steps: (Item & {change: string})[], left?: {path: string, why: string}[], beyond?: string[]}} Plan */

const mostSteps = 500;

/**
 * @param {Item} item
 * @returns {string}
 */
function nameOf({ kind, path, ref, commit }) {
  if (ref || commit) return `${ref ?? `${kind} ${commit?.slice(0, 12)}`} in ${path}`;
  return kind === "folder" ? `${path}/` : path;
}

/**
 * @param {Plan} plan
 * @returns {string[]}
 */
function leftBy({ left = [], beyond = [] }) {
  return [...left.map(({ path, why }) => `Left ${path}: ${why}.`), ...beyond.map((what) => `Cannot take back: ${what}`)];
}

const load = async () => undo.set(await get("undo"));

/**
 * @param {Kept} kept
 * @returns {Promise<import("/kit/dom.js").Child>}
 */
async function detail(kept) {
  /** @type {Plan} */
  const plan = await get(`undo/${kept.id}`);
  const { steps } = plan;
  // What touches present work matters most, and sorts first.
  steps.sort((a, b) => a.change.localeCompare(b.change));
  const restore = button(`Restore ${counted(steps.length, "item")}`, "", () => bar.attempt(async () => {
    const { replaced, unnamed = [], left = [] } = await post(`undo/${kept.id}`);
    const loose = unnamed.map((/** @type {Item} */ item) => ` No branch holds commit ${item.commit?.slice(0, 12)}.`).join("");
    toast(`Restored${left.length ? " in part" : ""}.${replaced ? ` What was there is kept as ${replaced}.` : ""}${loose}`);
    await load();
    undo.reload();
  }));
  restore.className = "primary";
  restore.dataset.entry = "";
  const bar = actionBar(el("div.controls", el("span.faint.grow", "Whatever is replaced or removed is kept first."), restore));
  const header = el("header", el("h2", "Put things back as they were"), byline(el("code", kept.id), ["kept ", when(kept.time)]));
  if (!steps.length) return [header, notice("Nothing to restore", leftBy(plan).join(" ") || "All is already as it was kept.")];
  return [
    header,
    el("div.body",
      kept.command && el("pre.command", kept.command),
      el("div.steps", steps.slice(0, mostSteps).map((step) => [badge(step.change), el("code", nameOf(step))])),
      steps.length > mostSteps && el("p.faint", `and ${counted(steps.length - mostSteps, "other")}`),
      leftBy(plan).slice(0, mostSteps).map((line) => el("p.faint", line)),
    ),
    bar.element,
  ];
}

export const undo = new Pane({
  name: "Undo", load, detail,
  summary: (/** @type {Kept} */ kept) => [
    el("code.summary", kept.command || nameOf(kept.items[0])),
    el("div.under", byline(kept.id, counted(kept.count, "item"), when(kept.time))),
  ],
  empty: ["Nothing is kept", "wicket records every change that a guarded command makes."],
});
