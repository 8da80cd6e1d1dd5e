// Rows that come a page at a time, newest first.

/** @template {{id: string}} Row */
export class Pager {
  /** @type {Row[]} */
  rows = [];
  mayHaveMore = false;
  /** Counts restarts, so that a slow answer to an old search is dropped. */
  #round = 0;
  #fetchPage;
  #show;

  /**
   * @param {(last?: Row) => Promise<Row[]>} fetchPage the page after a row, or the first
   * @param {(rows: Row[]) => void} show
   */
  constructor(fetchPage, show) {
    this.#fetchPage = fetchPage;
    this.#show = show;
  }

  restart() {
    this.#round++;
    this.rows = [];
    return this.refresh();
  }

  /** Loads the newest page, and keeps the older rows that follow on from it. */
  async refresh() {
    const round = this.#round;
    const page = await this.#fetchPage();
    if (round !== this.#round) return;
    const joint = this.rows.findIndex((row) => row.id === page.at(-1)?.id);
    if (joint < 0) this.mayHaveMore = page.length > 0;
    this.rows = joint < 0 ? page : page.concat(this.rows.slice(joint + 1));
    this.#show(this.rows);
  }

  async more() {
    const [round, last] = [this.#round, this.rows.at(-1)];
    if (!this.mayHaveMore || !last) return;
    this.mayHaveMore = false;
    const page = await this.#fetchPage(last);
    if (round !== this.#round) return;
    if (this.rows.at(-1)?.id === last.id) this.rows = this.rows.concat(page);
    this.mayHaveMore = page.length > 0;
    this.#show(this.rows);
  }
}
