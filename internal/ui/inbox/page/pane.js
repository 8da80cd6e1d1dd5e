// A list on the left, and the selected row's detail on the right.

import { el, fill } from "/kit/dom.js";
import { notice } from "./parts.js";

/** @typedef {import("/kit/dom.js").Child} Child */

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {(row: any) => Child} summary
 * @property {(row: any) => Promise<Child>} detail the element in it that has data-entry takes the focus on Enter
 * @property {[string, string]} empty a title and advice for when there are no rows
 * @property {() => Promise<void>} [load] runs on showing the pane, and on each change to the ledger
 * @property {() => void} [nearEnd] runs as the last rows come into view
 * @property {Child} [tools]
 */

export class Pane {
  /** @type {{id: string, status?: string}[]} */
  rows = [];
  selected = "";
  /** What the detail shows, so that a change to other rows leaves it, and whatever is typed in it, alone. */
  #shown = /** @type {string | undefined} */ (undefined);
  #builds = 0;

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

  /**
   * Shows new rows. The selection stays on its row or, if that has gone, in its place.
   * @param {{id: string}[]} rows
   */
  set(rows) {
    const place = Math.min(Math.max(this.#index(), 0), rows.length - 1);
    this.rows = rows;
    fill(this.list, rows.map((row) => {
      return el("div.entry", { role: "option", id: `${this.source.name}-${row.id}`, onclick: () => this.select(row.id) }, this.source.summary(row));
    }));
    this.select(this.#index() < 0 ? (rows[place]?.id ?? "") : this.selected);
  }

  /** @param {number} by */
  step(by) {
    this.select(this.rows[this.#index() + by]?.id ?? this.selected);
    this.list.children[this.#index()]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} id */
  select(id) {
    this.selected = id;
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

  async #showDetail() {
    const row = this.rows[this.#index()];
    const wanted = JSON.stringify(row ?? null);
    if (wanted === this.#shown) return;
    this.#shown = wanted;
    const build = ++this.#builds;
    if (this.detail.contains(document.activeElement)) this.list.focus();
    this.detail.inert = true; // what is still there belongs to another row
    const content = row
      ? await this.source.detail(row).catch((error) => notice("This cannot be shown", error.message))
      : notice(...this.source.empty);
    if (build !== this.#builds) return;
    fill(this.detail, content).inert = false;
  }
}
