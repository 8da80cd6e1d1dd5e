import { el } from "/kit/dom.js";
import { details, Sheet } from "/kit/sheet.js";
import { receive } from "/kit/view.js";

/** @typedef {{id: string, title: string, type: string, options: string[]}} Question */
/** @typedef {import("/kit/sheet.js").Row} Row */

const review = await receive();
const sheet = new Sheet(review);

/**
 * @param {Row} row
 * @param {Question} question
 * @param {{label: string, key: string, value: string | boolean}} option
 * @returns {HTMLElement}
 */
function choice(row, question, { label, key, value }) {
  const several = question.type === "choices";
  /** @type {(option: string | boolean) => boolean} */
  const chosen = (option) => [row.answer.value].flat().includes(option);
  const choose = () => {
    const toggled = several && question.options.filter((option) => chosen(option) !== (option === value));
    row.set({ value: toggled ? (toggled.length ? toggled : undefined) : value });
  };
  const attributes = { type: "button", role: several ? "checkbox" : "radio", disabled: review.ended, onclick: choose };
  const control = el("button.choice", attributes, el("span", label), key && el("kbd", key));
  row.watch(() => (control.ariaChecked = String(chosen(value))));
  row.keys[key] = () => {
    choose();
    if (!several) sheet.step(1);
  };
  return control;
}

/**
 * @param {Row} row
 * @param {Question} question
 * @returns {HTMLElement}
 */
function freeText(row, question) {
  const write = () => row.set({ value: box.value.trim() ? box.value : undefined });
  const box = el("textarea", { "aria-label": question.title, placeholder: review.ended ? "" : "Enter starts typing, Esc leaves", readonly: review.ended, oninput: write });
  row.watch(() => {
    if (document.activeElement !== box) box.value = row.answer.value ?? "";
  });
  row.keys.Enter = () => box.focus();
  return box;
}

/**
 * @param {Question} question
 * @returns {HTMLElement}
 */
function show(question) {
  const row = sheet.row(question);
  const options =
    question.type === "yes-no"
      ? [{ label: "Yes", key: "y", value: true }, { label: "No", key: "n", value: false }]
      : question.options?.map((value, i) => ({ label: value, key: i < 9 ? String(i + 1) : "", value }));
  const group = { role: question.type === "choices" ? "group" : "radiogroup", "aria-label": question.title };
  return row.show(
    [question.title, question.type === "choices" && el("span.faint", " Choose any")],
    details(question, "type", "options"),
    question.type === "text" ? freeText(row, question) : el("div.choices", group, options.map((option) => choice(row, question, option))),
  );
}

sheet.show(el("div.panel", review.payload.questions.map(show)));
