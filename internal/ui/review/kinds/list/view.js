import { button, counted, el } from "/kit/dom.js";
import { details, Sheet } from "/kit/sheet.js";
import { receive } from "/kit/view.js";

const review = await receive();
const sheet = new Sheet(review).withBulkKeys();
const groups = Map.groupBy(review.payload.items, (/** @type {{group?: string}} */ item) => item.group ?? "");

/**
 * @param {string} name
 * @param {any[]} items
 * @returns {HTMLElement[]}
 */
function group(name, items) {
  const rows = items.map((item) => sheet.row(item).verdict("Accept", "a", "accepted").verdict("Reject", "r", "rejected").editable("Edit", item.title));
  const bulk = [
    button("Accept the rest", groups.size > 1 ? "" : "A", () => sheet.settle(rows, "accepted")),
    button("Reject the rest", groups.size > 1 ? "" : "R", () => sheet.settle(rows, "rejected")),
  ];
  return [
    el("div.bar", el("h2", name || (groups.size > 1 && "Other"), " ", el("span.faint", counted(items.length, "item"))), !review.ended && el("div.actions", bulk)),
    el("div.panel", rows.map((row, i) => row.show(items[i].title, details(items[i], "group")))),
  ];
}

sheet.show([...groups].map(([name, items]) => group(name, items)));
