// A session's steps, newest first, each with its diff and the way back to it.

import { showFile } from "/kit/diff.js";
import { button, el, fill } from "/kit/dom.js";
import { get } from "./api.js";
import { Pager } from "./pager.js";
import { byline, notice, searchBox, toast } from "./parts.js";
import { nameOf, planView } from "./plan.js";

/** @typedef {import("./plan.js").Step} Step */

/**
 * @param {Step} step
 * @returns {Promise<import("/kit/dom.js").Child>}
 */
async function diffOf(step) {
  /** @type {{files?: import("/kit/diff.js").File[], cut?: boolean, outside?: string[], left?: {path: string, why: string}[]}} */
  const { files = [], cut, outside = [], left = [] } = await get(`steps/${step.id}`, { project: step.project ?? "" });
  const notes = [
    cut && `The diff goes on. wicket diff ${step.id} prints all of it.`,
    ...outside.map((path) => `Also changed, outside the project: ${path}`),
    ...left.map(({ path, why }) => `Not shown: ${path}: ${why}.`),
  ].filter(Boolean);
  if (!files.length && !notes.length) notes.push("It changed no source file: only folders, build output or git's own state.");
  return [files.map((file) => showFile(file)), notes.map((note) => el("p.faint", note))];
}

/**
 * Previews going back to how things were before a step.
 * @param {Step} step
 * @param {() => void} done
 */
async function goBack(step, done) {
  const close = () => dialog.close();
  const header = el("header",
    el("div.grow", el("h2", "Go back to here"), byline(`Takes back this step, of ${new Date(step.time).toLocaleString()}, and all later ones of its session`)),
    button("Cancel", "Esc", close),
  );
  const waiting = notice("Working out what would change…", "");
  const dialog = el("dialog.preview", { "aria-label": "Go back to here", onclose: () => dialog.remove() }, header, waiting);
  document.body.append(dialog);
  dialog.showModal();
  const restored = () => {
    close();
    done();
  };
  waiting.replaceWith(await planView(step, true, restored).catch((error) => notice("It cannot go back to here", error.message)));
}

/**
 * @param {Step} step
 * @param {() => void} restored
 * @returns {HTMLElement}
 */
function showStep(step, restored) {
  const names = step.items.map((item) => nameOf(item, step.project)).join(", ") + (step.count > step.items.length ? ` and ${step.count - step.items.length} more` : "");
  const changes = el("div.change");
  const ontoggle = async () => {
    if (!element.open) return;
    const back = el("div.controls", el("code.faint.grow", step.id), button("Go back to here", "", () => goBack(step, restored)));
    fill(changes, back, (step.command?.length ?? 0) > 80 && el("pre", step.command), await diffOf(step).catch((error) => el("p.problem", error.message)));
  };
  const clock = el("span.faint", { title: new Date(step.time).toLocaleString() }, new Date(step.time).toLocaleTimeString(undefined, { hourCycle: "h23" }));
  const element = el("details.step", { ontoggle }, el("summary", clock, el("code", step.command), el("span.faint", names)), changes);
  return element;
}

/**
 * @param {{id: string, project: string}} session
 * @param {() => void} restored runs after an undo
 * @returns {{element: HTMLElement, refresh: () => Promise<void>}}
 */
export function timeline(session, restored) {
  /** @type {Map<string, HTMLElement>} so that an open step stays open as others arrive */
  const built = new Map();
  const [list, end] = [el("div.timeline"), el("p.faint")];
  const failed = (/** @type {Error} */ error) => toast(error.message);
  const search = searchBox("Search the steps' commands", () => pager.restart().catch(failed));
  const nearEnd = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && pager.more().catch(failed));
  /** @type {Pager<Step>} */
  const pager = new Pager(
    (last) => get("steps", { session: session.id, project: session.project, text: search.value, before: last?.time ?? "" }),
    (steps) => {
      const wanted = steps.map((step) => built.get(step.id) ?? built.set(step.id, showStep(step, restored)).get(step.id));
      const kept = new Set(wanted);
      for (const old of Array.from(list.children)) if (!kept.has(old)) old.remove();
      wanted.reduceRight((next, step) => (step?.parentNode ? step : list.insertBefore(step, next)), null);
      fill(end, steps.length ? "" : search.value ? "No step has that in its command." : "No step of this session is kept.");
      nearEnd.disconnect();
      nearEnd.observe(end);
    },
  );
  const heading = el("div.controls", el("h3.grow", "Steps, newest first"), search);
  return { element: el("section.change", heading, list, end), refresh: () => pager.refresh() };
}
