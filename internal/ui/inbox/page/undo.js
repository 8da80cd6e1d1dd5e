// What wicket kept in every project, a step at a time, and putting it back.

import { counted, el } from "/kit/dom.js";
import { get } from "./api.js";
import { Pager } from "./pager.js";
import { Pane } from "./pane.js";
import { baseName, byline, when } from "./parts.js";
import { nameOf, planView } from "./plan.js";

/** @typedef {import("./plan.js").Step} Step */

/** @type {Pager<Step>} */
const pager = new Pager((last) => get("steps", { before: last?.time ?? "" }), (rows) => undo.set(rows));

/**
 * @param {Step} step
 * @returns {Promise<import("/kit/dom.js").Child>}
 */
async function detail(step) {
  return [
    el("header", el("h2", "Put things back as they were"), byline(el("code", step.id), step.project, ["kept ", when(step.time)])),
    await planView(step, false, () => pager.refresh()),
  ];
}

export const undo = new Pane({
  name: "Undo", load: () => pager.refresh(), nearEnd: () => pager.more(), detail,
  summary: (/** @type {Step} */ step) => [
    el("code.summary", step.command || nameOf(step.items[0], step.project)),
    el("div.under", byline(baseName(step.project ?? ""), counted(step.count, "item"), when(step.time))),
  ],
  empty: ["Nothing is kept", "wicket records every change that a guarded command makes."],
});
