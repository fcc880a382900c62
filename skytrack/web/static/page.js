// What both pages share. Text from elsewhere only ever goes into textContent.

export const $ = (id) => document.getElementById(id);
export const CONFIRM_MS = 3000; // for the second press of a button that asks for two
const TOAST_MS = 4000;

// The token leaves the address bar at once, and so stays out of screenshots.
if (location.hash) {
  sessionStorage.token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());
export const token = encodeURIComponent(sessionStorage.token ?? "");

export function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${token}` };
  return fetch(path, { headers, signal: AbortSignal.timeout(3000), ...options });
}

// A screen reader announces every write, even of the same text.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function status(state, cause, tone) {
  write($("state"), state);
  write($("cause"), cause);
  $("status").dataset.tone = tone;
}

export function veil(text) {
  write($("veil"), text);
  $("veil").hidden = !text;
}

let toastTimer;
export function toast(text) {
  $("toast").textContent = text;
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MS);
}

// A cleared 2D context whose unit is the CSS pixel.
export function context(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [wide, high] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) [canvas.width, canvas.height] = [wide, high];
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = "700 13px system-ui, sans-serif";
  return { pen, width, height };
}
