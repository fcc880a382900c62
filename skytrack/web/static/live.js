// The page in flight.

import { Link } from "./link.js";
import { drawMap } from "./map.js";
import { $, CONFIRM_MS, request, status, toast, veil, write } from "./page.js";
import { showFindings, showNotices, showReadouts } from "./panel.js";
import { Piloting } from "./piloting.js";
import { Stage } from "./stage.js";
import { Video } from "./video.js";

const STALE_MS = 700;
const STALE_S = 1.0;
const LATE_S = 2.0;
const LEVELS = ["shadow", "watch", "follow"];
const DISTANCES_M = [4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200];
const CONTROL = {
  free: "Nobody has control. Your first command takes it.",
  you: "You have control.",
  other: "Another operator has control. You can watch, and stop.",
};

export function run(state) {
  const link = new Link();
  const send = (message) => link.send(message) || toast("No link: not sent.");
  const stage = new Stage((selection) => send({ type: "select", ...selection }));
  const video = new Video(link, (scene) => stage.show(scene));
  const piloting = state.piloting ? new Piloting(send) : null;
  const lastResort = piloting ? "It stops, and lands by itself." : "Use the transmitter.";
  let stateMs = performance.now();
  let asking = { level: null, untilMs: 0 };

  async function stop() {
    piloting?.centre();
    link.send({ type: "stop" });
    const response = await request("stop", { method: "POST" }).catch(() => null);
    if (response?.ok) toast("Stop received. It holds until Go.");
    else toast(`Stop may NOT have arrived. ${piloting ? "Close this page to land." : lastResort}`);
  }

  function chooseLevel(level) {
    // A higher level can set the aircraft moving, so one stray touch must not do it.
    const higher = LEVELS.indexOf(level) > LEVELS.indexOf(state.decision.level);
    const confirmed = asking.level === level && performance.now() < asking.untilMs;
    asking = { level, untilMs: higher && !confirmed ? performance.now() + CONFIRM_MS : 0 };
    if (asking.untilMs) toast("Press it again to confirm.");
    else send({ type: "adjust", level });
  }

  function stepDistance(sign) {
    const steps = DISTANCES_M.filter((metres) => sign * (metres - state.decision.distance_m) > 0.05);
    if (steps.length) send({ type: "adjust", distance_m: steps.at(sign > 0 ? 0 : -1) });
  }

  function render() {
    const nowMs = performance.now();
    const { decision, camera, footage } = state;
    const linked = nowMs - stateMs < STALE_MS;
    const current = linked && state.age_s !== null && state.age_s < STALE_S;
    const aircraft = current && state.aircraft?.age_s < STALE_S ? state.aircraft : null;
    const seeing = nowMs - video.shownMs < STALE_MS && video.delayS < LATE_S;
    const silentS = ((nowMs - stateMs) / 1000).toFixed(0);

    if (!linked) status("No link", `Nothing heard for ${silentS} s. ${lastResort}`, "fault");
    else if (!current) status("Stalled", "skytrack is not running its control loop.", "fault");
    else status(decision.state, decision.cause, decision.state);
    if (seeing) veil("");
    else {
      const never = video.shownMs === -Infinity;
      veil((linked && camera.problem) || (never ? "Waiting for video" : "VIDEO IS NOT LIVE"));
      stage.show(null);
    }
    showReadouts({
      aircraft,
      subject: current ? decision.subject : null,
      roundTripMs: linked ? link.roundTripMs : null,
      delayS: seeing ? video.delayS : null,
    });
    drawMap({ ...state, aircraft });
    showFindings(state.findings);
    showNotices(state.notices);

    const allowed = current && state.control !== "other";
    $("controls").disabled = !allowed;
    piloting?.show(state, aircraft, seeing);
    $("release").disabled = state.control !== "you";
    $("go").disabled = !(allowed && seeing && decision.awaits_go);
    const idle = state.locked ? "Subject set" : "Tap a subject";
    write($("go"), decision.awaits_go ? "Go" : idle);
    const noPilot = piloting ? ", NO PILOT" : ", NO RC";
    const autopilot = aircraft ? `${state.mode || "mode unknown"}${aircraft.rc_live ? "" : noPilot}` : "NO DATA";
    write($("control"), `${CONTROL[state.control ?? "free"]} Autopilot: ${autopilot}.`);
    write($("distance"), `${+decision.distance_m.toFixed(1)} m`);
    write($("record"), footage.filming ? "● Recording" : "Record");
    $("record").ariaPressed = footage.filming;
    // Writing to a list while it is open would undo the choice being made in it.
    if ($("station").shown !== decision.station) $("station").value = $("station").shown = decision.station;
    for (const button of $("levels").children) {
      const { level } = button.dataset;
      button.ariaPressed = level === decision.level;
      button.classList.toggle("asking", level === asking.level && nowMs < asking.untilMs);
    }
  }

  link.on("state", (newest) => {
    [state, stateMs] = [newest, performance.now()];
    render();
  });
  link.on("refused", ({ text }) => {
    toast(`Refused: ${text}`);
    $("station").shown = null;
  });
  setInterval(() => performance.now() - stateMs > 200 && render(), 200);

  // A finger that slides off the button makes no click, so Stop acts as soon as it is touched.
  $("stop").onpointerdown = stop;
  $("stop").onclick = (event) => event.detail || stop();
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop());
  $("go").onclick = () => send({ type: "go", hold: state.hold });
  $("clear").onclick = () => send({ type: "clear" });
  $("release").onclick = () => send({ type: "release" });
  $("record").onclick = () => send({ type: "record", on: !state.footage.filming });
  $("nearer").onclick = () => stepDistance(-1);
  $("farther").onclick = () => stepDistance(1);
  $("station").onchange = () => send({ type: "adjust", station: $("station").value });
  for (const button of $("levels").children) button.onclick = () => chooseLevel(button.dataset.level);
  render();
}
