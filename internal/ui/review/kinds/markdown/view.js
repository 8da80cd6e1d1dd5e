import { el } from "/kit/dom.js";
import { markdown } from "/kit/markdown.js";
import { Sheet } from "/kit/sheet.js";
import { allRead, receive } from "/kit/view.js";

const review = await receive();
const sheet = new Sheet(review).withBulkKeys();
const bodies = review.items.map(({ text = "" }) => markdown(text));
await allRead();

/**
 * @param {{id: string, title: string, text?: string}} section
 * @param {number} index
 * @returns {HTMLElement}
 */
function show(section, index) {
  const { text = "" } = section;
  const body = bodies[index];
  const title = body.querySelector(":scope > :first-child:is(h1, h2, h3, h4, h5, h6)");
  const row = sheet.row(section).verdict("Accept", "a", "accepted").verdict("Reject", "r", "rejected").editable("Edit", text.trim());
  return row.show(title ? el("div.prose", title) : el("span.faint", section.title), body);
}

sheet.show(el("div.panel", review.items.map(show)));
