// What the person has typed or chosen for each waiting request, and has not sent.

/** @type {Map<string, any>} a card's line, or a review's decision */
export const drafts = new Map();
/** @type {Map<string, object>} how far into each review they are */
export const places = new Map();

addEventListener("beforeunload", (event) => {
  if (drafts.size) event.preventDefault();
});

/** @param {{id: string}[]} waiting the requests whose drafts are still of use */
export function keepDrafts(waiting) {
  for (const id of drafts.keys()) if (!waiting.some((request) => request.id === id)) drafts.delete(id);
}
