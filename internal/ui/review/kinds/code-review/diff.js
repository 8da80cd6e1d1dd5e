// Reading a unified diff.

/**
 * @typedef {object} Line
 * @property {"same" | "added" | "removed" | "hunk"} kind "hunk" is any line that is about the diff
 * @property {string} text
 * @property {number} [old] its number before the change
 * @property {number} [new] and after
 * @property {Line} [partner] the line that it replaces, or that replaces it
 */

/** @typedef {{name: string, notes: string[], lines: Line[], added: number, removed: number}} File */

/** @type {Record<string, Line["kind"]>} */
const kinds = { "+": "added", "-": "removed", " ": "same", "": "same" };

/**
 * Splits a diff into files. A line that fits no rule is kept, so that nothing is hidden.
 * @param {string} diff
 * @returns {File[]}
 */
export function parse(diff) {
  /** @type {File[]} */
  const files = [];
  const begin = (name = "") => files[files.push({ name, notes: [], lines: [], added: 0, removed: 0 }) - 1];
  const lines = diff.replace(/\r?\n$/, "").split(/\r?\n/);
  let [old, next, oldLeft, newLeft] = [1, 1, 0, 0];
  for (let at = 0; at < lines.length; at++) {
    const text = lines[at];
    const kind = kinds[text.charAt(0)];
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
    const inHunk = oldLeft > 0 || newLeft > 0;
    let file = files.at(-1);
    if (text.startsWith("diff --git ")) {
      begin(pathOf(text.slice(text.search(/ "?b\//) + 1)));
      oldLeft = newLeft = 0;
    } else if (text.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ") && (!inHunk || lines[at + 2]?.startsWith("@@ -"))) {
      // Hand-written diffs miscount their hunks, so a header is also known by what follows it.
      const [before, after] = [pathOf(text.slice(4)), pathOf(lines[++at].slice(4))];
      if (!file || file.lines.length) file = begin();
      file.name = after === "/dev/null" ? before : after;
    } else if (hunk) {
      [old, oldLeft, next, newLeft] = hunk.slice(1).map((number) => Number(number ?? 1));
      (file ?? begin()).lines.push({ kind: "hunk", text });
    } else if (kind) {
      file ??= begin();
      file.lines.push({ kind, text: text.slice(1), old: kind === "added" ? undefined : old++, new: kind === "removed" ? undefined : next++ });
      if (kind !== "added") oldLeft--;
      if (kind !== "removed") newLeft--;
      if (kind === "added" || kind === "removed") file[kind]++;
    } else if (file?.name && !file.lines.length) {
      if (!/^index \w+\.\.\w+( \d+)?$/.test(text)) file.notes.push(text);
    } else {
      (file ?? begin()).lines.push({ kind: "hunk", text });
    }
  }
  for (const file of files) pair(file.lines);
  return files;
}

/**
 * @param {string} header as in `b/src/app.py`, which git quotes if it is not ASCII
 * @returns {string}
 */
function pathOf(header) {
  let path = header.split("\t")[0];
  if (path.startsWith('"')) {
    path = path.slice(1, -1).replace(/(?:\\[0-7]{3})+/g, (run) => {
      return new TextDecoder().decode(Uint8Array.from(run.split("\\").slice(1), (octal) => parseInt(octal, 8)));
    });
  }
  return path.replace(/^[ab]\//, "");
}

/**
 * Pairs a run of removed lines with as many added ones right after it.
 * @param {Line[]} lines
 */
function pair(lines) {
  for (let at = 0; at < lines.length; ) {
    const start = at;
    while (lines[at]?.kind === "removed") at++;
    const middle = at;
    while (lines[at]?.kind === "added") at++;
    for (let i = 0; middle - start === at - middle && i < at - middle; i++) {
      [lines[start + i].partner, lines[middle + i].partner] = [lines[middle + i], lines[start + i]];
    }
    if (at === start) at++;
  }
}

/**
 * @param {Line} line
 * @returns {string[]} its text before, in and after the words that differ from its partner's
 */
export function changedPart({ text, partner }) {
  if (!partner) return [text];
  const [ours, theirs] = [text, partner.text].map((whole) => whole.match(/\w+|./gsu) ?? []);
  const most = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && ours[head] === theirs[head]) head++;
  while (head + tail < most && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const parts = [ours.slice(0, head), ours.slice(head, ours.length - tail), ours.slice(ours.length - tail)].map((words) => words.join(""));
  return (parts[0] + parts[2]).trim() ? parts : [text];
}
