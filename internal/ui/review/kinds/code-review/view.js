import { button, counted, el, fill } from "/kit/dom.js";
import { details, Sheet } from "/kit/sheet.js";
import { receive } from "/kit/view.js";
import { changedPart, parse } from "./diff.js";

/** @typedef {import("./diff.js").Line} Line */
/** @typedef {import("./diff.js").File} File */
/** @typedef {{id: string, title: string, description?: string, file?: string, line?: number, side?: "old" | "new", severity?: string, suggestion?: string}} Finding */

const chunkLines = 100;
/** So many chunks are built in the background, for the browser's find to see. The rest wait until they are near. */
const eagerChunks = 200;
const signs = { added: "+", removed: "−", same: "", hunk: "" };
/** @type {Record<string, string>} */
const tones = { critical: ".bad", high: ".bad", error: ".bad", medium: ".warn", warning: ".warn" };

const review = await receive();
const sheet = new Sheet(review).withBulkKeys();
const files = parse(review.payload.diff);

/** @type {Map<Element, Line[]>} */
const unbuilt = new Map();
const nearby = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && build(entry.target)),
  { root: document, rootMargin: "1500px" },
);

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
    return el(`div.line.${line.kind}`, { "data-numbers": numbers }, before, changed && el("mark", changed), after);
  }));
}

/** @param {number} left */
function buildInBackground(left) {
  const [chunk] = unbuilt.keys();
  if (!chunk || left === 0) return;
  build(chunk);
  setTimeout(buildInBackground, 0, left - 1);
}

/**
 * @param {Line[]} lines
 * @returns {HTMLElement}
 */
function chunkOf(lines) {
  const chunk = el("div.chunk", { "data-unbuilt": true, style: `--lines: ${lines.length}` });
  unbuilt.set(chunk, lines);
  nearby.observe(chunk);
  return chunk;
}

/**
 * Finds the line that each finding is about.
 * @returns {Map<Line | File | undefined, Finding[]>} one whose line is not in the diff is under its file, or under nothing
 */
function placeFindings() {
  const byName = new Map(files.map((file) => [file.name, file]));
  return Map.groupBy(review.payload.findings ?? [], (/** @type {Finding} */ { file: name, line, side = "new" }) => {
    const file = byName.get(name ?? "") ?? byName.get(name?.replace(/^[.ab]\//, "") ?? "");
    return (line && file?.lines.find((other) => other[side] === line)) || file;
  });
}

const findings = placeFindings();

/**
 * @param {Finding} finding
 * @returns {HTMLElement}
 */
function showFinding(finding) {
  const { title, description, severity, suggestion } = finding;
  const row = sheet.row(finding).verdict("Accept", "a", "accepted").verdict("Reject", "r", "rejected");
  return row.editable("Rewrite", [title, description].filter(Boolean).join("\n\n")).show(
    [severity && el(`span.badge${Object.hasOwn(tones, severity) ? tones[severity] : ""}`, severity), " ", title],
    el("div.faint", [finding.file, finding.line].filter(Boolean).join(":")),
    details(finding, "file", "line", "side", "severity", "suggestion"),
    suggestion && el("div", el("div.faint", "Suggested"), el("pre", suggestion)),
  );
}

/**
 * @param {File} file
 * @returns {HTMLElement}
 */
function showFile(file) {
  const parts = [findings.get(file)?.map(showFinding)];
  let start = 0;
  file.lines.forEach((line, i) => {
    if (!findings.has(line) && i + 1 - start < chunkLines && i + 1 < file.lines.length) return;
    parts.push([chunkOf(file.lines.slice(start, i + 1))], findings.get(line)?.map(showFinding));
    start = i + 1;
  });
  const summary = el("summary", el("code", file.name || "Text"), el("span.faint", file.notes.join(", ")), tally([file]));
  return el("details.panel.file", { open: true }, summary, parts);
}

/**
 * @param {File[]} some
 * @returns {HTMLElement}
 */
function tally(some) {
  /** @type {(kind: "added" | "removed") => string} */
  const total = (kind) => some.reduce((sum, file) => sum + file[kind], 0).toLocaleString();
  return el("span.tally", el("span.plus", `+${total("added")}`), " ", el("span.minus", `−${total("removed")}`));
}

/** @returns {HTMLButtonElement[]} the verdict on the change as a whole */
function wholeChange() {
  const controls = Object.entries({ accepted: ["Accept the change", "y"], rejected: ["Reject the change", "n"] }).map(([verdict, [label, key]]) => {
    sheet.keys[key] = () => {
      if (review.ended) return;
      sheet.rest.change = sheet.rest.change === verdict ? undefined : verdict;
      sheet.changed();
      controls.forEach(({ paint }) => paint());
    };
    const control = Object.assign(button(label, key, sheet.keys[key]), { className: verdict, disabled: review.ended });
    const paint = () => (control.ariaPressed = String(sheet.rest.change === verdict));
    paint();
    return { control, paint };
  });
  return controls.map(({ control }) => control);
}

const general = findings.get(undefined)?.map(showFinding);
const shown = files.map(showFile);
sheet.keys["]"] = () => shown.find((file) => file.getBoundingClientRect().top > 2)?.scrollIntoView();
sheet.keys["["] = () => shown.findLast((file) => file.getBoundingClientRect().top < -2)?.scrollIntoView();
const index = files.map((file, i) => el("button", { type: "button", onclick: () => shown[i].scrollIntoView() }, el("code", file.name || "Text"), tally([file])));
sheet.show(
  el("div.bar", el("h2", `${counted(files.length, "file")}, ${counted(sheet.rows.length, "finding")} `, tally(files)), wholeChange()),
  files.length > 1 && el("nav.index", { "aria-label": "Files" }, index),
  general && el("div.panel.file", general),
  shown,
);
buildInBackground(eagerChunks);
