// Rows that each hold one item's answer, with the keys that all kinds share.

import { button, el, facts, fill, isShortcut, visible } from "./dom.js";
import { markdown } from "./markdown.js";
import { allRead, draft, keepPlace } from "./view.js";

/** @typedef {{id: string, verdict?: string, text?: string, note?: string, value?: any, boxes?: any[]}} Answer */

/** @type {Record<string, string>} */
const verdictNames = { accepted: "✓ Accepted", rejected: "✕ Rejected", edited: "✎ Edited" };

/** A row with fewer pixels than this on the screen is out of view. */
const edge = 24;

/**
 * Shows an item's description, and any field that its view has no place for.
 * @param {Record<string, any>} item
 * @param {string[]} placed
 * @returns {(HTMLElement | false)[]}
 */
export function details(item, ...placed) {
  const rest = Object.entries(item).filter(([name]) => !["id", "title", "description", ...placed].includes(name));
  return [
    item.description && markdown(item.description),
    rest.length > 0 && facts(rest.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)])),
  ];
}

/** A Row is one item on a sheet. */
export class Row {
  /** @type {Record<string, () => void>} what each key does while the row is current */
  keys = {};
  /** @type {(() => void)[]} */
  painters = [];
  element = el("section.row", { tabindex: -1 });
  actions = el("div.actions");
  fields = el("div.fields");

  /**
   * @param {Sheet} sheet
   * @param {Answer} answer
   */
  constructor(sheet, answer) {
    this.sheet = sheet;
    this.answer = answer;
  }

  /** @param {Partial<Answer>} change */
  set(change) {
    if (this.sheet.ended) return;
    Object.assign(this.answer, change);
    for (const paint of this.painters) paint();
    this.sheet.changed();
  }

  /** @param {() => void} paint runs now and after each change */
  watch(paint) {
    this.painters.push(paint);
    paint();
  }

  /**
   * Adds a button that gives or takes back a verdict. Its key gives it, and moves on.
   * @param {string} label
   * @param {string} key
   * @param {string} verdict
   */
  verdict(label, key, verdict) {
    const control = button(label, key, () => this.set({ verdict: this.answer.verdict === verdict ? undefined : verdict }));
    control.classList.add(verdict);
    this.watch(() => (control.ariaPressed = String(this.answer.verdict === verdict)));
    this.actions.append(control);
    this.keys[key] = () => {
      this.set({ verdict });
      this.sheet.step(1);
    };
    return this;
  }

  /**
   * Adds a box of text that is out of sight until it is wanted.
   * @param {string} label
   * @param {() => string | undefined} read
   * @param {(text: string) => void} write
   * @returns {() => void} opens it
   */
  field(label, read, write) {
    const box = el("textarea", { rows: 1, readonly: this.sheet.ended, oninput: () => write(box.value) });
    const whole = el("label.field", el("span", label), box);
    const paint = () => {
      if (document.activeElement === box) return;
      box.value = read() ?? "";
      whole.hidden = !box.value;
    };
    box.addEventListener("blur", paint);
    this.watch(paint);
    this.fields.append(whole);
    return () => {
      whole.hidden = false;
      box.focus();
    };
  }

  /**
   * Lets the person put their own text in place of the item's.
   * @param {string} label
   * @param {string} original
   */
  editable(label, original) {
    const open = this.field(
      "Instead",
      () => (this.answer.verdict === "edited" ? this.answer.text : undefined),
      (text) => this.set({ text, verdict: text.trim() ? "edited" : undefined }),
    );
    this.keys.e = () => {
      this.set({ verdict: "edited", text: this.answer.text?.trim() ? this.answer.text : visible(original) });
      open();
    };
    const control = button(label, "e", this.keys.e);
    control.classList.add("edited");
    this.watch(() => (control.ariaPressed = String(this.answer.verdict === "edited")));
    this.actions.append(control);
    return this;
  }

  /**
   * Finishes the row with its note and its content.
   * @param {import("./dom.js").Child} title
   * @param {import("./dom.js").Child[]} content
   * @returns {HTMLElement}
   */
  show(title, ...content) {
    this.keys.c = this.field("Note", () => this.answer.note, (note) => this.set({ note }));
    this.keys.u = () => this.set({ verdict: undefined, value: undefined });
    this.actions.append(button("Note", "c", this.keys.c));
    const state = el("span.state");
    this.watch(() => {
      const { verdict = "", value } = this.answer;
      this.element.dataset.verdict = value === undefined ? verdict : "answered";
      fill(state, verdictNames[verdict] ?? (value !== undefined && "✓ Answered"));
    });
    return fill(this.element, el("header", el("div.title", title), state, !this.sheet.ended && this.actions), content, this.fields);
  }
}

/** A Sheet keeps the rows' answers as the draft, and moves among the rows. */
export class Sheet {
  /** @type {Row[]} */
  rows = [];
  /** @type {Row | undefined} */
  current;
  /** @type {Record<string, () => void>} keys that belong to no row */
  keys = {};
  #drafting = false;
  /** @type {Set<Element>} the rows that have been on the screen */
  #seen = new Set();
  #watcher = new IntersectionObserver((entries) => this.#see(entries), { root: document, rootMargin: `-${edge}px 0px` });
  #hint = el("div.hint", { role: "status" });

  /** @param {import("./view.js").Review} review */
  constructor(review) {
    const { items = [], note: _note, ...rest } = review.decision ?? {};
    this.review = review;
    /** @type {Record<string, any>} the decision's other fields */
    this.rest = rest;
    /** @type {Map<string, Answer>} */
    this.earlier = new Map(items.map((/** @type {Answer} */ answer) => [answer.id, answer]));
    document.body.classList.toggle("ended", review.ended);
    document.addEventListener("keydown", (event) => this.#press(event));
    addEventListener("focus", () => document.activeElement === document.body && this.current?.element.focus({ preventScroll: true }));
  }

  /** @returns {boolean} */
  get ended() {
    return this.review.ended;
  }

  /**
   * Adds a row. Rows are added in the order that they are shown.
   * @param {{id: string}} item
   * @returns {Row}
   */
  row(item) {
    const row = new Row(this, { ...this.earlier.get(item.id), id: item.id });
    row.element.addEventListener("focusin", () => this.#mark(row));
    this.rows.push(row);
    return row;
  }

  /** @param {import("./dom.js").Child[]} content */
  async show(...content) {
    const { payload: { description }, place } = this.review;
    fill(document.body, description && el("div.intro", markdown(description)), content, this.#hint).classList.add("loading");
    if (this.rows.length) this.#mark(this.rows[place?.current] ?? this.rows[0]);
    await allRead();
    if (place) this.#return(place);
    document.body.classList.remove("loading");
    for (const row of this.rows) this.#watcher.observe(row.element);
    for (const event of ["scroll", "focusin"]) addEventListener(event, () => this.#keepPlace());
  }

  /**
   * Gives a verdict to those of some rows that have none, as far as they have been seen, and moves on to the first that has not.
   * @param {Row[]} rows
   * @param {string} verdict
   */
  settle(rows, verdict) {
    if (this.ended) return;
    const open = rows.filter((row) => !row.answer.verdict);
    const unseen = open.filter((row) => !this.#seen.has(row.element) && !inView(row));
    for (const row of new Set(open).difference(new Set(unseen))) row.set({ verdict });
    fill(this.#hint, unseen.length > 0 && `${unseen.length.toLocaleString()} not seen yet, and left undecided. Once more takes the next screenful.`);
    if (!unseen.length) return;
    this.go(unseen[0]);
    unseen[0].element.scrollIntoView({ block: "start" });
  }

  /** Lets A and R settle every row that is left. */
  withBulkKeys() {
    this.keys.A = () => this.settle(this.rows, "accepted");
    this.keys.R = () => this.settle(this.rows, "rejected");
    return this;
  }

  /** @param {number} by */
  step(by) {
    const row = this.rows[this.rows.indexOf(/** @type {Row} */ (this.current)) + by] ?? this.current;
    if (row) this.go(row);
  }

  /** @param {Row} row */
  go(row) {
    row.element.closest("details")?.setAttribute("open", "");
    row.element.focus({ preventScroll: true });
    this.#mark(row);
    row.element.scrollIntoView({ block: row.element.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
  }

  /** Drafts once for any number of changes in one event. */
  changed() {
    if (this.#drafting) return;
    this.#drafting = true;
    queueMicrotask(() => {
      this.#drafting = false;
      draft({ ...this.rest, items: this.rows.map((row) => tidy(row.answer)).filter((answer) => Object.keys(answer).length > 1) });
    });
  }

  /** @param {Row} row */
  #mark(row) {
    this.current?.element.classList.remove("current");
    this.current = row;
    row.element.classList.add("current");
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #see(entries) {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      this.#seen.add(target);
      this.#watcher.unobserve(target);
    }
    this.#keepPlace();
  }

  /** Rows far away have no true height yet, so the place is told by one that is in view. */
  #keepPlace() {
    if (!innerHeight) return;
    const anchor = this.rows.findIndex((row) => this.#seen.has(row.element) && inView(row));
    keepPlace({
      current: this.rows.indexOf(/** @type {Row} */ (this.current)), y: scrollY, anchor, top: this.rows[anchor]?.element.getBoundingClientRect().top,
      seen: this.rows.map((row) => this.#seen.has(row.element)),
    });
  }

  /** @param {{y: number, anchor: number, top: number, seen: boolean[]}} place */
  #return({ y, anchor, top, seen }) {
    this.rows.forEach((row, i) => seen[i] && this.#seen.add(row.element));
    scrollTo(0, y);
    if (this.rows[anchor]) scrollBy(0, this.rows[anchor].element.getBoundingClientRect().top - top);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key } = event;
    const target = /** @type {HTMLElement} */ (event.target);
    if (document.body.matches(".loading")) return;
    fill(this.#hint);
    const away = this.current && !inView(this.current);
    const below = away && (this.current?.element.getBoundingClientRect().top ?? 0) > edge;
    let act;
    if (!isShortcut(event)) act = key === "Escape" && (() => this.current?.element.focus());
    else if ((key === "j" && below) || (away && this.current?.keys[key])) act = () => this.step(0); // nothing is decided or passed unseen
    else if (key === "j" || key === "k") act = () => this.step(key === "j" ? 1 : -1);
    else if (key !== "Enter" || !target.matches("button, summary")) act = this.keys[key] ?? (!this.ended && this.current?.keys[key]);
    if (!act) return;
    event.preventDefault();
    act();
  }
}

/**
 * @param {Row} row
 * @returns {boolean}
 */
function inView({ element }) {
  const { top, bottom } = element.getBoundingClientRect();
  return element.checkVisibility() && top < innerHeight - edge && bottom > edge;
}

/**
 * @param {Answer} answer
 * @returns {object} the answer without its empty fields
 */
function tidy(answer) {
  const text = answer.verdict === "edited" ? answer.text : undefined;
  return Object.fromEntries(Object.entries({ ...answer, text }).filter(([, value]) => value !== undefined && value.length !== 0));
}
