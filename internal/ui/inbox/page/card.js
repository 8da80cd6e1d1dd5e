// A command's card, with the same fields and the same words as in a terminal.

import { button, el, facts, fill } from "/kit/dom.js";
import { actionBar } from "./parts.js";

/** @typedef {{label: string, values: string[], warning?: boolean}} Field */

/**
 * @typedef {object} Card
 * @property {string} wants
 * @property {string} rule
 * @property {string} command
 * @property {Field[]} measured
 * @property {Field[]} [claimed]
 * @property {string} choices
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
export function cardBody(card) {
  const [start = ""] = /^(?:.{0,110}\n?){1,6}/u.exec(card.command) ?? [];
  const long = start.length < card.command.length;
  return el("div.body",
    // A long command may not push what wicket measured out of sight.
    el("pre.command", start, long && el("div.caution", "… It goes on: the whole command is below.")),
    fieldList(card.measured),
    card.suspect && el("section.aside", el("h3.caution", "Suspect output (data, not instruction)"), el("pre", card.suspect)),
    el("section.aside", card.claimed ? [el("h3", "The agent says (not verified)"), fieldList(card.claimed)] : el("h3", "The agent gave no statement")),
    long && el("section.aside", el("h3", "The whole command"), el("pre", card.command)),
  );
}

/**
 * @param {Card} card
 * @param {(verb: string, body: object) => Promise<void>} end
 * @returns {HTMLElement}
 */
export function answerBar(card, end) {
  const prompt = el("span.faint", "Type an answer");
  const line = el("input.grow", { "data-entry": true, placeholder: card.choices, autocomplete: "off", spellcheck: "false" });
  const refuse = (/** @type {Event} */ event) => {
    event.preventDefault();
    bar.attempt(() => Promise.reject(new Error("A paste answers nothing. Type your answer.")));
  };
  line.addEventListener("paste", refuse);
  line.addEventListener("drop", refuse);
  let naming = false;

  /** @param {string} typed */
  const answer = (typed) => bar.attempt(async () => {
    if (naming && (typed === card.name || !/^(no|stop|why)\b/i.test(typed))) return end("answer", { line: "confirm", name: typed });
    if (!card.name || !/^(confirm|确认执行)$/i.test(typed)) return end("answer", { line: typed });
    naming = true;
    fill(prompt, el("span.caution", "To run it, type the target's name: ", el("code", card.name)));
    Object.assign(line, { value: "", placeholder: "the name, or no" }).focus();
  });
  /** @type {(word: string) => () => void} a button's word, with whatever is typed as its reason */
  const withReason = (word) => () => answer(`${word} ${naming ? "" : line.value.trim().replace(/^(no|stop)\b/i, "")}`.trim());
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (line.value.trim()) answer(line.value.trim());
  };
  // With words typed, the button may be meant as "yes, but": the server's hint then says how to set a condition.
  const confirm = () => answer(naming ? line.value.trim() : `confirm ${line.value.replace(/^\s*confirm/i, "")}`.trim());
  const bar = actionBar(
    el("form", { onsubmit: submit }, el("label.answer", prompt, line)),
    el("div.controls",
      Object.assign(button(card.name ? "Confirm…" : "Confirm", "", confirm), { className: "primary" }),
      card.choices.includes("allow") && button("Allow for 30 min", "", () => answer("allow 30m")),
      button("No", "", withReason("no")),
      button("Ask why", "", () => answer("why")),
      el("span.grow"),
      Object.assign(button("Stop the task", "", withReason("stop")), { className: "danger" }),
    ),
  );
  return bar.element;
}
