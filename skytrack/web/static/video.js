// Receives the video, and pairs each frame that reaches the screen with its scene.

import { $ } from "./page.js";

const KEPT_SCENES = 120;
const RETRY_MS = 5000;

export class Video {
  shownMs = -Infinity;
  delayS = null; // from exposure to the screen
  #scenes = new Map();
  #connection;
  #calledMs = 0;

  constructor(link, show) {
    const video = $("video");
    link.on("open", () => this.#call(link));
    link.on("answer", ({ sdp }) => this.#connection.setRemoteDescription({ type: "answer", sdp }));
    link.on("scene", (scene) => {
      this.#scenes.set(scene.rtp, scene);
      if (this.#scenes.size > KEPT_SCENES) this.#scenes.delete(this.#scenes.keys().next().value);
    });
    setInterval(() => {
      const connected = this.#connection?.connectionState === "connected";
      if (!connected && performance.now() - this.#calledMs > RETRY_MS) this.#call(link);
    }, 1000);

    const present = (_, { rtpTimestamp, expectedDisplayTime }) => {
      video.requestVideoFrameCallback(present);
      // A browser that gives no timestamp gets the newest scene, which is a frame or two early.
      const scene = this.#scenes.get(rtpTimestamp ?? [...this.#scenes.keys()].at(-1));
      if (!scene) return;
      const shownS = link.aircraftTimeS(expectedDisplayTime);
      this.delayS = shownS && shownS - scene.exposed_at_s;
      this.shownMs = performance.now();
      show(scene);
      video.dispatchEvent(new CustomEvent("scene", { detail: { scene, delayS: this.delayS } }));
    };
    video.requestVideoFrameCallback(present);
  }

  async #call(link) {
    this.#connection?.close();
    this.#calledMs = performance.now();
    const connection = (this.#connection = new RTCPeerConnection({ iceServers: [] }));
    const { receiver } = connection.addTransceiver("video", { direction: "recvonly" });
    receiver.jitterBufferTarget = 0;
    $("video").srcObject = new MediaStream([receiver.track]);
    // The aircraft learns our address when we call, so the offer need not wait for candidates.
    await connection.setLocalDescription();
    link.send({ type: "offer", sdp: connection.localDescription.sdp });
  }
}
