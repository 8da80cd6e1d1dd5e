import { showFile, tally } from "/kit/diff.js";
import { button, counted, el } from "/kit/dom.js";
import { details, Sheet } from "/kit/sheet.js";
import { read, receive } from "/kit/view.js";

/** @typedef {import("/kit/diff.js").Line} Line */
/** @typedef {import("/kit/diff.js").File} File */
/** @typedef {{id: string, title: string, description?: string, file?: string, line?: number, side?: "old" | "new", severity?: string, suggestion?: string}} Finding */

/** @type {Record<string, string>} */
const tones = { critical: ".bad", high: ".bad", error: ".bad", medium: ".warn", warning: ".warn" };

const review = await receive();
const sheet = new Sheet(review).withBulkKeys();
/** @type {File[]} */
const files = (await read("diff", review.payload.diff)) ?? [];
const named = files.filter((file) => file.name);

/**
 * Finds the line that each finding is about.
 * @returns {Map<Line | File | undefined, Finding[]>} one whose line is not in the diff is under its file, or under nothing
 */
function placeFindings() {
  const byName = new Map(named.map((file) => [file.name, file]));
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
const shown = files.map((file) => showFile(file, (place) => findings.get(place)?.map(showFinding)));
sheet.keys["]"] = () => shown.find((file) => file.getBoundingClientRect().top > 2)?.scrollIntoView();
sheet.keys["["] = () => shown.findLast((file) => file.getBoundingClientRect().top < -2)?.scrollIntoView();
const index = files.map((file, i) => file.name && el("button", { type: "button", onclick: () => shown[i].scrollIntoView() }, el("code", file.name), tally([file])));
sheet.show(
  el("div.bar", el("h2", `${counted(new Set(named.map((file) => file.name)).size, "file")}, ${counted(sheet.rows.length, "finding")} `, tally(files)), wholeChange()),
  named.length > 1 && el("nav.index", { "aria-label": "Files" }, index),
  general && el("div.panel.file", general),
  shown,
);
