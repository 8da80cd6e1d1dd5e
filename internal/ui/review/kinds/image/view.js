import { button, el, fill } from "/kit/dom.js";
import { details, Sheet } from "/kit/sheet.js";
import { receive } from "/kit/view.js";

/** @typedef {{x: number, y: number, width: number, height: number, note?: string}} Box in the picture's own pixels */

const review = await receive();
const sheet = new Sheet(review);
/** A drag shorter than this, in screen pixels, is a click. */
const shortestDrag = 6;
/** An icon's viewBox is too small to look at. */
const smallestDrawing = 240;

/**
 * @param {string} data a picture's data URL
 * @returns {number[] | undefined} the size of its viewBox, if it is an SVG with no size of its own
 */
function viewBoxOf(data) {
  const [, encoding, content] = /^data:image\/svg\+xml([^,]*),(.*)/s.exec(data) ?? [];
  if (!content) return undefined;
  const text = encoding.endsWith(";base64") ? atob(content) : unescape(content);
  const [root = ""] = /<svg\s[^>]*/.exec(text.replace(/<!--.*?-->/gs, "")) ?? [];
  const [, box] = /\sviewBox\s*=\s*["']([^"']*)/.exec(root) ?? [];
  const size = box?.trim().split(/[\s,]+/).slice(2).map(Number);
  const sized = /\s(width|height)\s*=\s*["'][^"'%]+["']/.test(root);
  return !sized && size?.[0] > 0 && size[1] > 0 ? size : undefined;
}

/** A Board is a picture with numbered boxes on it, and a note for each. */
class Board {
  overlay = el("div.boxes");
  notes = el("div.notes");

  /**
   * @param {import("/kit/sheet.js").Row} row
   * @param {{title: string, data: string}} image
   */
  constructor(row, image) {
    this.row = row;
    /** @type {Box[]} */
    this.boxes = row.answer.boxes ?? [];
    /** @type {HTMLImageElement} */
    this.picture = el("img", { src: image.data, alt: image.title, draggable: "false", onload: () => this.paint() });
    this.element = el("div.board", { onpointerdown: (/** @type {PointerEvent} */ event) => this.drag(event) }, this.picture, this.overlay);
    this.viewBox = viewBoxOf(image.data);
    if (this.viewBox) this.picture.width = Math.max(this.viewBox[0], smallestDrawing);
  }

  /** @returns {number[]} its width and height, in the pixels that boxes are given in */
  get size() {
    return this.viewBox ?? [this.picture.naturalWidth, this.picture.naturalHeight];
  }

  /** @param {Box} box */
  add(box) {
    this.boxes.push(box);
    this.save();
    this.paint();
  }

  /** Adds a box in the middle, for the arrow keys to move. */
  addByKey() {
    const [x, y] = [Math.round(this.size[0] / 3), Math.round(this.size[1] / 3)];
    this.add({ x, y, width: x, height: y });
    this.overlay.lastChild.focus();
  }

  save() {
    this.row.set({ boxes: this.boxes });
  }

  /**
   * @param {PointerEvent} event
   * @returns {number[]} the picture's pixel under the pointer, or the nearest one
   */
  pixelAt(event) {
    const { left, top, width, height } = this.picture.getBoundingClientRect();
    return [
      clamp(((event.clientX - left) / width) * this.size[0], this.size[0]),
      clamp(((event.clientY - top) / height) * this.size[1], this.size[1]),
    ];
  }

  /** @param {PointerEvent} down */
  drag(down) {
    if (review.ended || down.button !== 0) return;
    const [x0, y0] = this.pixelAt(down);
    const outline = this.overlay.appendChild(el("div.box", { hidden: true }));
    /** @type {(event: PointerEvent) => Box} */
    const boxTo = (event) => {
      const [x, y] = this.pixelAt(event);
      return { x: Math.min(x, x0), y: Math.min(y, y0), width: Math.abs(x - x0), height: Math.abs(y - y0) };
    };
    const dragging = new AbortController();
    const { signal } = dragging;
    signal.onabort = () => outline.remove();
    this.element.setPointerCapture(down.pointerId);
    addEventListener("pointermove", (event) => (this.place(outline, boxTo(event)).hidden = false), { signal });
    addEventListener("pointercancel", () => dragging.abort(), { signal });
    addEventListener("pointerup", (event) => {
      dragging.abort();
      if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < shortestDrag) return;
      this.add(boxTo(event));
      this.notes.lastChild.querySelector("input").focus();
    }, { signal });
  }

  /**
   * @param {HTMLElement} outline
   * @param {Box} box
   * @returns {HTMLElement}
   */
  place(outline, { x, y, width, height }) {
    const [across, down] = [100 / this.size[0], 100 / this.size[1]];
    Object.assign(outline.style, { left: `${x * across}%`, top: `${y * down}%`, width: `${width * across}%`, height: `${height * down}%` });
    return outline;
  }

  /**
   * Arrows move a box, and with Shift resize it.
   * @param {KeyboardEvent} event
   * @param {Box} box
   */
  nudge(event, box) {
    const [right, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [0, 0];
    if (review.ended || (!right && !down)) return;
    event.preventDefault();
    const [wide, high] = this.size;
    const step = Math.ceil(wide / 50);
    if (event.shiftKey) {
      box.width = clamp(box.width + right * step, wide - box.x);
      box.height = clamp(box.height + down * step, high - box.y);
    } else {
      box.x = clamp(box.x + right * step, wide - box.width);
      box.y = clamp(box.y + down * step, high - box.height);
    }
    this.place(/** @type {HTMLElement} */ (event.target), box);
    this.save();
  }

  /**
   * @param {Box} box
   * @param {number} index
   * @returns {HTMLElement}
   */
  noteOn(box, index) {
    const write = () => {
      box.note = input.value || undefined;
      this.save();
    };
    const remove = () => {
      this.boxes.splice(index, 1);
      this.save();
      this.paint();
      this.row.element.focus();
    };
    const input = el("input", { value: box.note, readonly: review.ended, placeholder: "What about this part?", oninput: write });
    return el("div", el("label.field", el("span", `Box ${index + 1}`), input), !review.ended && button("Remove", "", remove));
  }

  paint() {
    fill(this.overlay, this.boxes.map((box, i) => {
      const attributes = { tabindex: 0, role: "group", "aria-label": `Box ${i + 1}`, onkeydown: (/** @type {KeyboardEvent} */ event) => this.nudge(event, box) };
      return this.place(el("div.box", attributes, el("span", i + 1)), box);
    }));
    fill(this.notes, this.boxes.map((box, i) => this.noteOn(box, i)));
  }
}

/**
 * @param {number} value
 * @param {number} most
 * @returns {number}
 */
function clamp(value, most) {
  return Math.round(Math.max(0, Math.min(value, most)));
}

/**
 * @param {{id: string, title?: string, data: string}} image
 * @returns {HTMLElement}
 */
function show(image) {
  const title = image.title ?? image.id;
  const row = sheet.row(image).verdict("Pick", "a", "accepted").verdict("Reject", "r", "rejected");
  const board = new Board(row, { ...image, title });
  row.keys.b = () => board.addByKey();
  row.actions.append(button("Box", "b", row.keys.b));
  const element = row.show(title, board.element, details(image, "data", "path"), board.notes);
  element.classList.add("panel");
  return element;
}

sheet.keys.z = () => {
  document.body.classList.toggle("large");
  sheet.step(0);
};
const hint = review.ended ? "" : "Drag on a picture to draw a box. Arrows move a box, and Shift with arrows resizes it.";
sheet.show(el("div.bar", el("h2.faint", hint), button("Zoom", "z", sheet.keys.z)), el("div.gallery", review.payload.images.map(show)));
