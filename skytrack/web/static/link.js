// The WebSocket to the aircraft. It connects again by itself, and keeps the aircraft's clock.

import { token } from "./page.js";

const PING_MS = 400;
const GIVE_UP_MS = 3000;

export class Link extends EventTarget {
  heardMs = -Infinity;
  roundTripMs = null;
  #socket;
  #triedMs = 0;
  #pingedMs = 0;
  #pongs = [];

  constructor() {
    super();
    this.#connect();
    setInterval(() => {
      const waitMs = this.#socket.readyState === WebSocket.CLOSED ? 1000 : GIVE_UP_MS;
      if (performance.now() - Math.max(this.heardMs, this.#triedMs) > waitMs) this.#connect();
    }, 250);
  }

  on(type, handle) {
    this.addEventListener(type, ({ detail }) => handle(detail));
  }

  // Returns whether it left. Nothing is kept to be sent later, when it might no longer be meant.
  send(message) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(message));
    return open;
  }

  // A time of this page's, on the aircraft's clock. The quickest recent ping tells it best.
  aircraftTimeS(pageMs) {
    const [best] = [...this.#pongs].sort((a, b) => a.tripMs - b.tripMs);
    return best ? pageMs / 1000 + best.offsetS : null;
  }

  #connect() {
    this.#socket?.close();
    this.#triedMs = performance.now();
    this.#pongs = [];
    this.#socket = new WebSocket(new URL("live", location).href.replace("http", "ws"), ["skytrack", token]);
    this.#socket.onopen = () => this.dispatchEvent(new CustomEvent("open"));
    this.#socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
  }

  #hear(message) {
    const nowMs = (this.heardMs = performance.now());
    if (message.type === "pong") {
      const tripMs = (this.roundTripMs = nowMs - message.sent_ms);
      const offsetS = message.now_s - (nowMs - tripMs / 2) / 1000;
      this.#pongs = [...this.#pongs.slice(-20), { tripMs, offsetS }];
    }
    // Not on a timer: the aircraft then hears us only while we hear it, even in a hidden tab.
    if (nowMs - this.#pingedMs > PING_MS) {
      this.#pingedMs = nowMs;
      this.send({ type: "ping", sent_ms: nowMs });
    }
    this.dispatchEvent(new CustomEvent(message.type, { detail: message }));
  }
}
