// A list on the left, and the selected row's detail on the right.

import { el, fill } from "/kit/dom.js";
import { notice } from "./parts.js";

/** @typedef {import("/kit/dom.js").Child} Child */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {(row: any) => Child} summary
 * @property {(row: any, showing: Showing) => Promise<Child>} detail the element in it that has data-entry takes the focus on Enter
 * @property {[string, string]} empty a title and advice for when there are no rows
 * @property {() => Promise<void>} [load] runs on showing the pane, and on each change to the ledger, and every few seconds
 * @property {() => void} [nearEnd] runs as the last rows come into view
 * @property {Child} [tools]
 */

/**
 * @typedef {object} Showing one detail's time on the screen
 * @property {Pane} pane
 * @property {(row: any) => void} [update] if the detail sets this, it is called with each new list, and the detail is not built again
 */

/** The selection never moves by itself: a row that leaves the list stays, marked as gone, until the person moves on. */
export class Pane {
  /** @type {{id: string, gone?: boolean}[]} */
  rows = [];
  selected = "";
  /** What the list and the detail show, so that each is left alone, with whatever is typed in it, while that stays the same. */
  #listed = "";
  #shown = /** @type {{id: string, row: string, showing: Showing} | undefined} */ (undefined);

  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.list = el("div.list", { role: "listbox", tabindex: 0, "aria-label": source.name });
    this.list.addEventListener("scroll", () => {
      if (this.list.scrollHeight - this.list.scrollTop < 2 * this.list.clientHeight) source.nearEnd?.();
    });
    this.detail = el("article.detail");
    this.element = el("div.pane", { hidden: true }, el("aside", source.tools && el("div.tools", source.tools), this.list), this.detail);
  }

  /** @param {{id: string}[]} rows */
  set(rows) {
    const place = this.#index();
    const stays = place >= 0 && !rows.some((row) => row.id === this.selected);
    this.rows = stays ? [...rows.slice(0, place), { ...this.rows[place], gone: true }, ...rows.slice(place)] : rows;
    this.select(this.selected || (rows[0]?.id ?? ""));
  }

  /** Drops the selection, as the person asks for other rows. */
  forget() {
    this.selected = "";
    this.list.scrollTop = 0;
  }

  /** @param {number} by */
  step(by) {
    const place = this.#index();
    const other = this.rows[place]?.gone ? (this.rows[place - by]?.id ?? "") : this.selected;
    this.select(this.rows[place + by]?.id ?? other);
    this.list.children[this.#index()]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} id */
  select(id) {
    this.selected = id;
    this.rows = this.rows.filter((row) => !row.gone || row.id === id);
    this.#showList();
    this.list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    this.list.children[this.#index()]?.setAttribute("aria-selected", "true");
    this.list.setAttribute("aria-activedescendant", id && `${this.source.name}-${id}`);
    this.#showDetail();
  }

  enter() {
    const entry = this.detail.querySelector("[data-entry]");
    // A view takes the focus itself. When the page gives it, Chromium at times hands the keys straight back.
    if (entry?.contentWindow) entry.contentWindow.postMessage({ enter: true }, "*");
    else entry?.focus();
  }

  /** Builds the detail afresh. */
  reload() {
    if (this.#shown === undefined) return;
    this.#shown = undefined;
    this.#showDetail();
  }

  #index() {
    return this.rows.findIndex((row) => row.id === this.selected);
  }

  #showList() {
    const wanted = JSON.stringify(this.rows);
    if (wanted === this.#listed) return;
    this.#listed = wanted;
    const entries = this.rows.map((row) => {
      const attributes = { role: "option", id: `${this.source.name}-${row.id}`, onclick: () => this.select(row.id) };
      return el(row.gone ? "div.entry.gone" : "div.entry", attributes, this.source.summary(row));
    });
    fill(this.list, entries, this.rows.length === 1 && this.rows[0].gone && el("p.faint.none", this.source.empty[0]));
  }

  async #showDetail() {
    const row = this.rows[this.#index()];
    /** @type {Showing} */
    const showing = { pane: this };
    const [was, now] = [this.#shown, { id: this.selected, row: JSON.stringify(row), showing }];
    if (was?.id === now.id && was.showing.update) return was.showing.update(row);
    if (was?.id === now.id && was.row === now.row) return;
    this.#shown = now;
    if (this.detail.contains(document.activeElement)) this.list.focus();
    this.detail.inert = true; // what is still there belongs to another row
    const content = row
      ? await this.source.detail(row, showing).catch((error) => notice("This cannot be shown", error.message))
      : notice(...this.source.empty);
    if (now === this.#shown) fill(this.detail, content).inert = false;
  }
}
