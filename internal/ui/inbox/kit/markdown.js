// Everyday Markdown as elements. HTML stays text, and links and images show their address and load nothing.

import { el } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/** Deeper nesting than this is shown as it was written. */
const deepest = 12;
const fence = /^\s*(`{3,}|~{3,})[^`]*$/;
const heading = /^(#{1,6}) (.*)/;
const rule = /^ {0,3}(?:-{3,}|\*{3,}|_{3,})\s*$/;
const quote = /^ {0,3}> ?/;
const bullet = /^( {0,3})([-*+]|\d{1,9}[.)]) +/;
const divider = /^(?=.*\|)(?=.*-)[\s|:-]+$/;
// Every span is bounded, so that unclosed marks cannot make the search quadratic.
const span = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,1000}?)\k<ticks>/,
    /(?<image>!?)\[(?<label>[^\]]{0,300})\]\((?<address>[^)]{1,1000})\)/,
    /\*\*(?<strong>[^\s/].{0,1000}?)(?<!\s)\*\*/,
    /~~(?<del>\S.{0,1000}?)~~/,
    /(?<!\w)(?<mark>[*_])(?<em>[^\s*_].{0,300}?)(?<!\s)\k<mark>(?!\w)/,
  ].map((pattern) => pattern.source).join("|"),
  "gs",
);

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function markdown(text) {
  return el("div.prose", blocks(text.replace(/^\t+/gm, (tabs) => "    ".repeat(tabs.length)).split(/\r?\n/), 0));
}

/**
 * @param {string} text
 * @returns {Child[]}
 */
export function inline(text) {
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(span)) {
    const { escaped, code, image, label, address, strong, del, em } = found.groups ?? {};
    parts.push(text.slice(end, found.index), escaped, code && el("code", code));
    parts.push(strong && el("strong", inline(strong)), del && el("del", inline(del)), em && el("em", inline(em)));
    if (address) parts.push(image && "Image: ", inline(label), el("span.address", ` (${address})`));
    end = found.index + found[0].length;
  }
  return [...parts, text.slice(end)];
}

/**
 * @param {string[]} lines
 * @param {number} depth
 * @returns {Child[]}
 */
function blocks(lines, depth) {
  if (depth > deepest) return [el("pre", lines.join("\n"))];
  const made = [];
  let at = 0;
  /** @type {(belongs: (line: string) => unknown) => string[]} */
  const take = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  while (at < lines.length) {
    const line = lines[at];
    const [, marks] = fence.exec(line) ?? [];
    const [, level, title] = heading.exec(line) ?? [];
    if (!line.trim()) {
      at++;
    } else if (marks) {
      at++;
      made.push(el("pre", take((next) => !next.trim().startsWith(marks) || /[^`~]/.test(next.trim())).join("\n")));
      at++;
    } else if (level || rule.test(line)) {
      made.push(level ? el(`h${level.length}`, inline(title)) : el("hr"));
      at++;
    } else if (line.startsWith("    ")) {
      made.push(el("pre", take((next) => next.startsWith("    ")).map((next) => next.slice(4)).join("\n")));
    } else if (quote.test(line)) {
      made.push(el("blockquote", blocks(take((next) => quote.test(next)).map((next) => next.replace(quote, "")), depth + 1)));
    } else if (bullet.test(line)) {
      made.push(list(take((next) => !next.trim() || next.startsWith("  ") || (bullet.test(next) && numberOf(next) >= 0 === numberOf(line) >= 0)), depth));
    } else if (line.includes("|") && divider.test(lines[at + 1] ?? "")) {
      made.push(table(take((next) => next.includes("|"))));
    } else {
      at++;
      const rest = take((next) => next.trim() && ![fence, heading, rule, quote, bullet].some((start) => start.test(next)));
      made.push(el("p", inline([line, ...rest].join("\n"))));
    }
  }
  return made;
}

/**
 * @param {string} line
 * @returns {number} a list item's number, or NaN
 */
function numberOf(line) {
  return parseInt(line, 10);
}

/**
 * @param {string[]} lines
 * @param {number} depth
 * @returns {HTMLElement}
 */
function list(lines, depth) {
  /** @type {string[][]} */
  const entries = [];
  const margin = lines[0].search(/\S/);
  let indent = 0;
  for (const line of lines) {
    const [lead, spaces] = bullet.exec(line) ?? [];
    if (lead && spaces.length < margin + 2) {
      indent = lead.length;
      entries.push([line.slice(indent).replace(/^\[ \]/, "☐").replace(/^\[x\]/i, "☑")]);
    } else {
      entries.at(-1)?.push(line.slice(Math.min(indent, Math.max(line.search(/\S/), 0))));
    }
  }
  const start = numberOf(lines[0]);
  return el(start >= 0 ? "ol" : "ul", { start: start >= 0 && start }, entries.map((entry) => el("li", blocks(entry, depth + 1))));
}

/**
 * @param {string[]} lines
 * @returns {HTMLElement}
 */
function table([head, , ...body]) {
  /** @type {(tag: string, line: string) => HTMLElement} */
  const row = (tag, line) => el("tr", line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).map((cell) => el(tag, inline(cell.trim()))));
  return el("table", el("thead", row("th", head)), el("tbody", body.map((line) => row("td", line))));
}
