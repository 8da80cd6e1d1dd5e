import { el } from "/kit/dom.js";
import { markdown } from "/kit/markdown.js";
import { Sheet } from "/kit/sheet.js";
import { receive } from "/kit/view.js";

const review = await receive();
const sheet = new Sheet(review).withBulkKeys();

/**
 * @param {{id: string, title: string, text?: string}} section
 * @returns {HTMLElement}
 */
function show(section) {
  const { text = "" } = section;
  const body = markdown(text);
  const title = text.startsWith("#") && body.querySelector(":scope > :first-child:is(h1, h2, h3, h4, h5, h6)");
  const row = sheet.row(section).verdict("Accept", "a", "accepted").verdict("Reject", "r", "rejected").editable("Edit", text.trim());
  return row.show(title ? el("div.prose", title) : el("span.faint", section.title), body);
}

sheet.show(el("div.panel", review.items.map(show)));
