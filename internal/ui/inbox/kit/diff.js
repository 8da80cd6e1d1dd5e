// Showing a diff that wicket has parsed. Its looks are in diff.css.

import { el, fill } from "./dom.js";

/**
 * @typedef {object} Line
 * @property {"same" | "added" | "removed" | "hunk" | "prose"} kind "hunk" is any line that is about the diff
 * @property {string} text
 * @property {number} [old] its number before the change
 * @property {number} [new] and after
 * @property {Line} [partner] the line that it replaces, or that replaces it
 */

/** @typedef {{name: string, notes?: string[], lines: Line[], added: number, removed: number}} File with no name, the text between files */

const chunkLines = 100;
/** So many chunks are built in the background, for the browser's find to see. The rest wait until they are near. */
const eagerChunks = 200;
const signs = { added: "+", removed: "−", same: "", hunk: "", prose: "" };

/** @type {Map<Element, Line[]>} */
const unbuilt = new Map();
const nearby = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && build(entry.target)),
  { root: document, rootMargin: "1500px" },
);
let building = false;

/** @param {Element} chunk */
function build(chunk) {
  const lines = unbuilt.get(chunk);
  if (!lines) return;
  unbuilt.delete(chunk);
  nearby.unobserve(chunk);
  chunk.removeAttribute("data-unbuilt");
  fill(chunk, lines.map((line) => {
    const [before, changed, after] = changedPart(line);
    const numbers = `${String(line.old ?? "").padStart(5)} ${String(line.new ?? "").padStart(5)} ${signs[line.kind]}`;
    return el(`div.line.${line.kind === "prose" ? "text" : line.kind}`, { "data-numbers": numbers }, before, changed && el("mark", changed), after);
  }));
}

/** @param {number} left */
function buildInBackground(left) {
  const [chunk] = unbuilt.keys();
  building = Boolean(chunk) && left > 0;
  if (!building) return;
  build(chunk);
  setTimeout(buildInBackground, 0, left - 1);
}

/**
 * @param {Line[]} lines
 * @returns {HTMLElement}
 */
function chunkOf(lines) {
  const chunk = el("div.chunk", { "data-unbuilt": true });
  chunk.style.setProperty("--lines", lines.length);
  unbuilt.set(chunk, lines);
  nearby.observe(chunk);
  if (!building) queueMicrotask(() => buildInBackground(eagerChunks));
  building = true;
  return chunk;
}

/**
 * @param {File} file
 * @param {(place: File | Line) => HTMLElement[] | undefined} [notesOn] what goes under the file's name, or under a line
 * @returns {HTMLElement}
 */
export function showFile(file, notesOn = () => undefined) {
  pair(file.lines);
  const parts = [notesOn(file)];
  let start = 0;
  file.lines.forEach((line, i) => {
    const notes = notesOn(line);
    if (!notes && i + 1 - start < chunkLines && i + 1 < file.lines.length) return;
    parts.push([chunkOf(file.lines.slice(start, i + 1))], notes);
    start = i + 1;
  });
  const name = file.name ? [el("code", file.name), el("span.faint", file.notes?.join(", ")), tally([file])] : el("span.faint", "Text that is no part of a file");
  return el("details.file", { open: true }, el("summary", name), parts);
}

/**
 * @param {File[]} some
 * @returns {HTMLElement}
 */
export function tally(some) {
  /** @type {(kind: "added" | "removed") => string} */
  const total = (kind) => some.reduce((sum, file) => sum + file[kind], 0).toLocaleString();
  return el("span.tally", el("span.plus", `+${total("added")}`), " ", el("span.minus", `−${total("removed")}`));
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
function changedPart({ text, partner }) {
  if (!partner) return [text];
  const [ours, theirs] = [text, partner.text].map((whole) => whole.match(/\w+|./gsu) ?? []);
  const most = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && ours[head] === theirs[head]) head++;
  while (head + tail < most && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const parts = [ours.slice(0, head), ours.slice(head, ours.length - tail), ours.slice(ours.length - tail)].map((words) => words.join(""));
  return (parts[0] + parts[2]).trim() ? parts : [text];
}
