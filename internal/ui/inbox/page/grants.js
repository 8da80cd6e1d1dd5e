// Standing permissions, and taking them back.

import { button, el, facts } from "/kit/dom.js";
import { get, post } from "./api.js";
import { Pane } from "./pane.js";
import { actionBar, badge, byline, toast, when } from "./parts.js";

/**
 * @typedef {object} Grant
 * @property {string} id
 * @property {string} state
 * @property {string} project
 * @property {string} rule
 * @property {string[]} targets
 * @property {number} uses
 * @property {number} [max_uses]
 * @property {number} files
 * @property {number} [max_files]
 * @property {string} created
 * @property {string} expires
 * @property {string} by
 * @property {string} [request]
 */

/** The selected grant stays in the list when it ends, so that it is seen how. */
async function load() {
  /** @type {Grant[]} */
  const all = await get("grants", { only: "all" });
  grants.set(all.filter((grant) => only.value === "all" || grant.state === "active" || grant.id === grants.selected));
}

function refilter() {
  grants.forget();
  return load();
}

const only = el("select.grow", { "aria-label": "Show", onchange: refilter },
  el("option", { value: "" }, "active"),
  el("option", { value: "all" }, "all, with those that have ended"),
);

/**
 * @param {Grant} grant
 * @returns {Promise<import("/kit/dom.js").Child>}
 */
async function detail(grant) {
  const revoke = button("Revoke", "", () => bar.attempt(async () => {
    await post(`grants/${grant.id}/revoke`);
    toast(`${grant.id} is revoked.`);
  }));
  revoke.className = "danger";
  revoke.dataset.entry = "";
  const bar = actionBar(el("div.controls", el("span.faint.grow", "Until it ends, this rule passes on these targets without a card.", grant.request && ` Revoking it also ends the approval of ${grant.request}.`), revoke));
  return [
    el("header", el("h2", badge(grant.state), grant.rule), byline(el("code", grant.id), grant.request && `from ${grant.request}`)),
    el("div.body", el("pre.command", grant.targets.join("\n")), facts([
      ["Project", grant.project],
      ["Uses", grant.max_uses && `${grant.uses} of ${grant.max_uses}`],
      ["Files", grant.max_files && `${grant.files} of ${grant.max_files}`],
      ["Given", [when(grant.created), ` by ${grant.by}`]],
      ["Expiry", when(grant.expires)],
    ])),
    grant.state === "active" && bar.element,
  ];
}

export const grants = new Pane({
  name: "Grants", tools: only, load, detail,
  summary: (/** @type {Grant} */ grant) => [
    el("code.summary", grant.targets.join(", ")),
    el("div.under", badge(grant.state), byline(grant.rule, grant.state === "active" && ["ends ", when(grant.expires)])),
  ],
  empty: ["No grants", "Answer a card with allow, or use wicket grant add."],
});
