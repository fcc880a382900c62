// Draws boxes over the picture, and turns taps, drags and keys into selections.
// A scene is { frame, size, lock, candidates }, in the pixels of the camera's frame.

import { $, context } from "./page.js";

const FINGER_PX = 24;
const DRAG_PX = 10;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Stage {
  #canvas = $("overlay");
  #scene = null;
  #keys = new Map(); // a candidate keeps its digit for as long as it is in view
  #press = null;
  #draft = null;
  #select;

  constructor(select) {
    this.#select = select;
    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => {
      if (!this.#scene || !event.isPrimary || event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.#press = { scene: this.#scene, point: this.#point(event) };
      this.#draft = null;
    };
    canvas.onpointermove = (event) => event.isPrimary && this.#drag(event);
    canvas.onpointerup = (event) => event.isPrimary && this.#lift();
    canvas.onpointercancel = canvas.onblur = () => this.#forget();
    canvas.onkeydown = (event) => this.#steer(event);
    addEventListener("keydown", (event) => {
      const modified = event.ctrlKey || event.altKey || event.metaKey || event.repeat;
      const chosen = this.#scene?.candidates.find(({ id }) => this.#keys.get(id) === event.key);
      if (chosen && !modified) select({ frame: this.#scene.frame, candidate: chosen.id });
    });
    new ResizeObserver(() => this.#draw()).observe(canvas);
  }

  // With null, nothing is drawn and nothing can be selected.
  show(scene) {
    this.#scene = scene;
    if (!scene) return this.#forget();
    const ids = scene.candidates.map(({ id }) => id);
    for (const id of this.#keys.keys()) if (!ids.includes(id)) this.#keys.delete(id);
    const free = [..."123456789"].filter((key) => ![...this.#keys.values()].includes(key));
    for (const id of ids) if (!this.#keys.has(id) && free.length) this.#keys.set(id, free.shift());
    this.#draw();
  }

  // Where `object-fit: contain` puts the picture.
  #fit() {
    const { clientWidth, clientHeight } = this.#canvas;
    const [width, height] = this.#scene.size;
    const scale = Math.min(clientWidth / width, clientHeight / height);
    return { scale, left: (clientWidth - width * scale) / 2, top: (clientHeight - height * scale) / 2 };
  }

  #point({ offsetX, offsetY }) {
    const { scale, left, top } = this.#fit();
    return [(offsetX - left) / scale, (offsetY - top) / scale];
  }

  #drag(event) {
    if (!this.#press) return;
    const [[x, y], [toX, toY]] = [this.#press.point, this.#point(event)];
    if (this.#draft || Math.hypot(toX - x, toY - y) * this.#fit().scale > DRAG_PX) {
      this.#draft = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
      this.#draw();
    }
  }

  #lift() {
    const [press, box] = [this.#press, this.#draft];
    this.#forget();
    if (press && box) this.#select({ frame: this.#scene.frame, box });
    else if (press) this.#tap(press.scene, press.point);
  }

  // A tap belongs to the frame that was on the screen when the finger landed.
  #tap({ frame, candidates, lock }, point) {
    const [pointX, pointY] = point;
    const gap = ([x, y, w, h]) =>
      Math.hypot(Math.max(x - pointX, 0, pointX - x - w), Math.max(y - pointY, 0, pointY - y - h));
    const offCentre = ([x, y, w, h]) => Math.hypot(x + w / 2 - pointX, y + h / 2 - pointY);
    const [nearest] = [...candidates, ...(lock ? [lock] : [])]
      .filter(({ box }) => gap(box) * this.#fit().scale < FINGER_PX)
      .sort((a, b) => gap(a.box) - gap(b.box) || offCentre(a.box) - offCentre(b.box));
    if (!nearest) this.#select({ frame, point });
    else if (nearest !== lock) this.#select({ frame, candidate: nearest.id });
  }

  #steer(event) {
    if (!this.#scene) return;
    const [width, height] = this.#scene.size;
    if (event.key === "Enter" && this.#draft) {
      this.#select({ frame: this.#scene.frame, box: this.#draft });
      this.#forget();
    } else if (event.key in ARROWS) {
      event.preventDefault();
      const step = width / 80;
      const [dx, dy] = ARROWS[event.key].map((sign) => sign * step);
      const [x, y, w, h] = this.#draft ?? [width / 2 - 2 * step, height / 2 - 2 * step, 4 * step, 4 * step];
      this.#draft = event.shiftKey
        ? [x, y, Math.max(w + dx, step), Math.max(h + dy, step)]
        : [x + dx, y + dy, w, h];
      this.#draw();
    }
  }

  #forget() {
    this.#press = this.#draft = null;
    this.#draw();
  }

  #draw() {
    const { pen, width } = context(this.#canvas);
    if (!this.#scene) return;
    const { scale, left, top } = this.#fit();
    const mark = (box, colour, thickness, label, dashes = []) => {
      // Drawn outside the box, so that a subject of a few pixels is not painted over.
      const [x, y] = [left + box[0] * scale - 4, top + box[1] * scale - 4];
      const [w, h] = [box[2] * scale + 8, box[3] * scale + 8];
      pen.setLineDash(dashes);
      for (const [style, line] of [["#000", thickness + 2], [colour, thickness]]) {
        Object.assign(pen, { strokeStyle: style, lineWidth: line });
        pen.strokeRect(x, y, w, h);
      }
      if (!label) return;
      const length = pen.measureText(label).width + 8;
      const [tagX, tagY] = [Math.max(Math.min(x - 2, width - length), 0), y > 20 ? y - 20 : y + h + 3];
      pen.fillStyle = colour;
      pen.fillRect(tagX, tagY, length, 17);
      pen.fillStyle = "#000";
      pen.fillText(label, tagX + 4, tagY + 13);
    };
    const { candidates, lock } = this.#scene;
    for (const { id, box, label } of candidates) {
      mark(box, "#fff", 1.5, this.#keys.has(id) ? `${this.#keys.get(id)} ${label}` : "");
    }
    if (lock?.source === "kalman") mark(lock.box, "#ffc400", 3, "PREDICTED", [7, 5]);
    else if (lock) mark(lock.box, "#3f6", 3, "SUBJECT");
    if (lock?.outline?.length) {
      const shown = ([x, y]) => [left + x * scale, top + y * scale];
      Object.assign(pen, { strokeStyle: "#3f6", fillStyle: "#3f6", lineWidth: 1.5 });
      pen.setLineDash([]);
      pen.beginPath();
      for (const point of lock.outline) pen.lineTo(...shown(point));
      pen.closePath();
      pen.stroke();
      if (lock.centroid) pen.fillRect(...shown(lock.centroid).map((place) => place - 2), 4, 4);
    }
    if (this.#draft) mark(this.#draft, "#4df", 2, "", [5, 4]);
  }
}
