// GitHub's Markdown as elements. HTML stays text, and links and images show their address and load nothing.

import { el, fill } from "./dom.js";
import { read } from "./view.js";

/** @typedef {string | {name: string, start?: number, children?: Node[]}} Node */

/**
 * @param {Node} node
 * @returns {import("./dom.js").Child}
 */
function build(node) {
  return typeof node === "string" ? node : el(node.name, { start: node.start }, node.children?.map(build));
}

/**
 * @param {string} text
 * @returns {HTMLElement} which is filled as soon as wicket has parsed the text
 */
export function markdown(text) {
  const prose = el("div.prose");
  read("markdown", String(text)).then((blocks) => fill(prose, blocks.map(build)));
  return prose;
}
