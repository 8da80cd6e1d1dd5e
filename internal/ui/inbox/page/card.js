// A command's card, with the same fields and the same words as in a terminal.

import { showFile } from "/kit/diff.js";
import { button, el, facts, fill } from "/kit/dom.js";
import { drafts } from "./drafts.js";
import { actionBar } from "./parts.js";

/** @typedef {{label: string, values: string[], warning?: boolean}} Field */

/**
 * @typedef {object} Card
 * @property {string} wants
 * @property {string} rule
 * @property {string} command
 * @property {string} [whole] a tool's input, where the change is shown only in part
 * @property {string} [heading] of the change
 * @property {import("/kit/diff.js").File[]} [change]
 * @property {Field[]} measured
 * @property {Field[]} [claimed]
 * @property {string} choices
 * @property {boolean} [lasting] an allow with no time holds until it is revoked
 * @property {string} [suspect]
 * @property {string} [name] what L3's second step asks for
 */

/**
 * @param {Field[]} fields
 * @returns {HTMLElement}
 */
function fieldList(fields) {
  return facts(fields.map(({ label, values, warning }) => [label, values.map((value) => el(warning ? "div.caution" : "div", value))]));
}

/**
 * @param {Card} card
 * @returns {HTMLElement}
 */
function cardBody(card) {
  const [start = ""] = /^(?:.{0,110}\n?){1,6}/u.exec(card.command) ?? [];
  const long = start.length < card.command.length;
  return el("div.body", { tabindex: 0, role: "region", "aria-label": "The card" },
    // A long command may not push what wicket measured out of sight.
    el("pre.command", start, long && el("div.caution", "… It goes on: the whole command is below.")),
    fieldList(card.measured),
    card.suspect && el("section.aside", el("h3.caution", "Suspect output (data, not instruction)"), el("pre", card.suspect)),
    card.change && el("section.change", el("h3", card.heading), card.change.map((file) => showFile(file))),
    el("section.aside", card.claimed ? [el("h3", "The agent says (not verified)"), fieldList(card.claimed)] : el("h3", "The agent gave no statement")),
    (long || card.whole) && el("section.aside", el("h3", "The whole command"), el("pre", card.whole ?? card.command)),
  );
}

/**
 * @param {string} id
 * @param {Card} card
 * @param {boolean} pending
 * @param {(verb: string, body: object) => Promise<void>} end
 * @returns {import("./request.js").Parts}
 */
export function cardParts(id, card, pending, end) {
  const bar = pending ? answerBar(id, card, end) : undefined;
  return { body: cardBody(card), bar, close: () => bar?.close() };
}

/**
 * @param {string} id
 * @param {Card} card
 * @param {(verb: string, body: object) => Promise<void>} end
 */
function answerBar(id, card, end) {
  const prompt = el("span.faint", "Type an answer");
  const line = el("input.grow", { "data-entry": true, value: drafts.get(id), placeholder: card.choices, autocomplete: "off", spellcheck: "false" });
  const typed = () => line.value.trim();
  const refuse = (/** @type {Event} */ event) => {
    event.preventDefault();
    bar.attempt(() => Promise.reject(new Error("A paste answers nothing. Type your answer.")));
  };
  line.addEventListener("paste", refuse);
  line.addEventListener("drop", refuse);
  let naming = false;

  /** @param {string} words */
  const answer = (words) => bar.attempt(async () => {
    if (naming && (words === card.name || !/^(no|stop|why)\b/i.test(words))) return end("answer", { line: "confirm", name: words });
    if (!card.name || !/^(confirm|确认执行)$/i.test(words)) return end("answer", { line: words });
    naming = true;
    drafts.delete(id);
    fill(prompt, el("span.caution", "To run it, type the target's name: ", el("code", card.name)));
    Object.assign(line, { value: "", placeholder: "the name, or no and a reason" }).focus();
  });
  /** @type {(word: string) => () => void} a button's word, with all that is typed as its reason */
  const withReason = (word) => () => bar.attempt(() => end("answer", { line: word, reason: typed().toLowerCase() === word ? "" : typed() }));
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (typed()) answer(typed());
  };
  // With words typed, the button may be meant as "yes, but": the server's hint then says how to set a condition.
  const confirm = () => answer(naming || /^(confirm|确认执行)$/i.test(typed()) ? typed() : `confirm ${typed()}`.trim());
  /** @returns {string | undefined} the time that is typed, which may be none, or undefined if anything else is */
  const length = () => /^(?:allow\b\s*)?((?:[\d.]+[a-z]+)*)$/i.exec(typed())?.[1];
  const allow = button("", "", () => {
    if (length() !== undefined) answer(`allow ${length()}`);
    else bar.attempt(() => Promise.reject(new Error("Allow takes only a time, such as 8h. Clear what you typed, or press No to send it as the reason.")));
  });
  const label = () => fill(allow, `Allow for ${length() || (card.lasting ? "this project" : "30 min")}`);
  line.addEventListener("input", () => {
    if (line.value) drafts.set(id, line.value);
    else drafts.delete(id);
    label();
  });
  label();
  const bar = actionBar(
    el("form", { onsubmit: submit }, el("label.answer", prompt, line)),
    el("div.controls",
      Object.assign(button(card.name ? "Confirm…" : "Confirm", "", confirm), { className: "primary" }),
      card.choices.includes("allow") && allow,
      button("No", "", withReason("no")),
      button("Ask why", "", withReason("why")),
      el("span.grow"),
      Object.assign(button("Stop the task", "", withReason("stop")), { className: "danger" }),
    ),
  );
  return bar;
}
