// What an undo would do, kept up to date, and the button that does it.

import { button, counted, el, fill } from "/kit/dom.js";
import { get, post } from "./api.js";
import { actionBar, badge, notice, toast } from "./parts.js";

/** @typedef {{kind: string, path: string, ref?: string, commit?: string}} Item */
/** @typedef {{id: string, time: string, project?: string, session?: string, command?: string, count: number, items: Item[]}} Step */

/**
 * @typedef {object} Plan
 * @property {(Item & {change: string})[]} steps the first few hundred
 * @property {Record<string, number>} counts of all of them, by change
 * @property {{path: string, why: string, fault?: boolean}[]} [left] a fault is something that should have gone back
 * @property {string[]} [beyond]
 * @property {string} seal the server carries out a plan only if this is still its seal
 */

/** How often a plan on the screen is worked out again, in milliseconds, unless that takes long. */
const refreshEvery = 1500;

/**
 * @param {Item} item
 * @param {string} [project]
 * @returns {string}
 */
export function nameOf({ kind, path, ref, commit }, project) {
  const name = path.startsWith(`${project}/`) ? path.slice(`${project}/`.length) : path;
  if (ref || commit) return `${ref ?? `${kind} ${commit?.slice(0, 12)}`} in ${name}`;
  if (kind === "index") return `what is staged in ${name}`;
  return kind === "folder" ? `${name}/` : name;
}

/**
 * @param {Plan} plan
 * @returns {string[]}
 */
function leftBy({ left = [], beyond = [] }) {
  return [...left.filter(({ fault }) => fault).map(({ path, why }) => `Left ${path}: ${why}.`), ...beyond.map((what) => `Cannot take back: ${what}`)];
}

/**
 * @param {Step} step
 * @param {boolean} onwards whether its session's later steps go back too
 * @param {() => void} done runs after an undo
 * @returns {Promise<HTMLElement>}
 */
export async function planView(step, onwards, done) {
  const query = { project: step.project ?? "", session: onwards ? (step.session ?? "") : "" };
  const [element, problem] = [el("div.plan"), el("p.banner", { role: "alert" })];
  let seal = "";

  const restore = async () => {
    try {
      const { replaced, unnamed = [], left = [] } = await post(`undo/${step.id}`, { seal }, query);
      const loose = unnamed.map((/** @type {Item} */ item) => ` No branch holds commit ${item.commit?.slice(0, 12)}.`).join("");
      toast(`Restored${left.some((/** @type {{fault?: boolean}} */ { fault }) => fault) ? " in part" : ""}.${replaced ? ` What was there is kept as ${replaced}.` : ""}${loose}`);
      fill(problem);
      done();
    } catch (error) {
      fill(problem, /** @type {Error} */ (error).message);
    }
    await refresh();
  };
  /** @param {Plan} plan */
  const content = (plan) => {
    if (!plan.steps.length) return notice("Nothing to restore", leftBy(plan).join(" ") || "All is already as it was kept.");
    const spared = plan.left?.filter(({ fault }) => !fault) ?? [];
    const changes = Object.entries(plan.counts);
    const unlisted = changes.reduce((sum, [, count]) => sum + count, 0) - plan.steps.length;
    const label = changes.map(([change, count]) => `${change} ${count.toLocaleString()}`).join(", ");
    const control = button(label[0].toUpperCase() + label.slice(1), "", () => bar.attempt(restore));
    control.className = "primary";
    control.dataset.entry = "";
    const bar = actionBar(el("div.controls", el("span.faint.grow", "Whatever is replaced or removed is kept first."), control));
    return [
      el("div.body", { tabindex: 0 },
        step.command && el("pre.command", step.command),
        el("div.steps", plan.steps.map((action) => [badge(action.change), el("code", nameOf(action, step.project))])),
        unlisted > 0 && el("p.faint", `and ${counted(unlisted, "other")}`),
        leftBy(plan).map((line) => el("p.caution", line)),
        spared.length > 0 && el("details.faint", el("summary", `${spared.length} left on purpose`), spared.map(({ path, why }) => el("p", `${path}: ${why}.`))),
      ),
      bar.element,
    ];
  };
  const refresh = async () => {
    /** @type {Plan} */
    const plan = await get(`undo/${step.id}`, query);
    if (plan.seal !== seal) fill(element, problem, content(plan));
    seal = plan.seal;
  };
  const follow = async () => {
    const began = performance.now();
    if (!element.isConnected) return;
    if (!document.hidden && element.checkVisibility()) await refresh().catch((error) => fill(problem, error.message));
    setTimeout(follow, Math.max(refreshEvery, 10 * (performance.now() - began)));
  };
  await refresh();
  setTimeout(follow, refreshEvery);
  return element;
}
