// Take-off, landing and two sticks, for an aircraft that has no transmitter.

import { $, CONFIRM_MS, toast, write } from "./page.js";

const SEND_MS = 100;
const DEAD_ZONE = 0.12;
const KEY_SHARE = 0.6;
// The axes are right, forward, up and clockwise. Keys go by their place, whatever the layout.
const PADS = { "right-stick": [0, 1], "left-stick": [3, 2] };
const KEYS = { KeyD: [0, 1], KeyA: [0, -1], KeyW: [1, 1], KeyS: [1, -1], KeyT: [2, 1], KeyG: [2, -1], KeyE: [3, 1], KeyQ: [3, -1] };

export class Piloting {
  #sticks = [0, 0, 0, 0];
  #state;
  #askedMs = -Infinity;
  #send;

  constructor(send) {
    this.#send = send;
    $("piloting").hidden = $("stick-keys").hidden = false;
    $("take-off").onclick = () => {
      const confirmed = performance.now() - this.#askedMs < CONFIRM_MS;
      this.#askedMs = confirmed ? -Infinity : performance.now();
      if (confirmed) send({ type: "take_off" });
      else toast("Stand clear, and press it again to take off.");
    };
    $("land").onclick = () => send({ type: "land" });
    $("engage").onclick = () => {
      const { mode, hold } = this.#state;
      send(mode === "Follow" ? { type: "take_over" } : { type: "engage", hold });
    };
    for (const [id, axes] of Object.entries(PADS)) this.#listen($(id), axes);
    addEventListener("keydown", (event) => {
      const modified = event.ctrlKey || event.altKey || event.metaKey || event.repeat;
      if (!(event.code in KEYS) || modified || $("controls").disabled) return;
      event.preventDefault();
      this.#move([KEYS[event.code][0]], [KEYS[event.code][1] * KEY_SHARE]);
    });
    addEventListener("keyup", ({ code }) => code in KEYS && this.#move([KEYS[code][0]], [0]));
    // A key that is let go in another window sends this one nothing.
    addEventListener("blur", () => this.centre());
    // The aircraft centres sticks that are not sent again.
    setInterval(() => this.#sticks.some(Boolean) && this.#report(), SEND_MS);
  }

  show(state, aircraft, seeing) {
    this.#state = state;
    const following = state.mode === "Follow";
    $("take-off").disabled = !aircraft || aircraft.flying;
    $("take-off").classList.toggle("asking", performance.now() - this.#askedMs < CONFIRM_MS);
    $("engage").disabled = !(following || (aircraft?.flying && seeing));
    $("engage").ariaPressed = following;
    write($("engage"), following ? "Take over" : "Engage");
  }

  centre() {
    this.#move([0, 1, 2, 3], [0, 0, 0, 0]);
  }

  // A stick moves from where the finger landed, so that a touch alone commands nothing.
  #listen(pad, axes) {
    let start = null;
    pad.onpointerdown = (event) => {
      pad.setPointerCapture(event.pointerId);
      start = [event.clientX, event.clientY];
    };
    pad.onpointermove = ({ clientX, clientY }) => {
      if (!start) return;
      const share = (pixels) => Math.max(-1, Math.min(1, pixels / (0.4 * pad.clientHeight)));
      const shares = [share(clientX - start[0]), share(start[1] - clientY)];
      this.#move(axes, shares.map((value) => (Math.abs(value) < DEAD_ZONE ? 0 : value)));
    };
    pad.onlostpointercapture = () => {
      start = null;
      this.#move(axes, [0, 0]);
    };
  }

  #move(axes, values) {
    const moved = this.#sticks.some(Boolean);
    axes.forEach((axis, index) => (this.#sticks[axis] = values[index]));
    if (moved !== this.#sticks.some(Boolean)) this.#report();
    for (const [id, [x, y]] of Object.entries(PADS)) {
      $(id).style.setProperty("--x", this.#sticks[x]);
      $(id).style.setProperty("--y", this.#sticks[y]);
    }
  }

  #report() {
    this.#send({ type: "sticks", sticks: this.#sticks });
  }
}
