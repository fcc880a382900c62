// The readouts, preflight findings and messages.

import { $, toast, write } from "./page.js";

const LOW_BATTERY_PERCENT = 25;
const VERDICTS = { blocks: "✕ Blocks:", warning: "! Warning:", ok: "✓" };
let lastNotice = 0;

function readout(id, value, digits, unit, bad = false) {
  write($(id), Number.isFinite(value) ? `${value.toFixed(digits)} ${unit}` : "–");
  $(id).classList.toggle("bad", bad);
}

// What is no longer known shows as a dash, never as its last value.
export function showReadouts({ aircraft, subject, roundTripMs, delayS }) {
  const battery = aircraft?.battery_percent;
  readout("range", subject?.range_m, 1, "m");
  readout("height", aircraft?.height_m, 1, "m", !aircraft);
  readout("battery", battery, 0, "%", (battery ?? 100) < LOW_BATTERY_PERCENT);
  readout("link", roundTripMs, 0, "ms", (roundTripMs ?? Infinity) > 500);
  readout("delay", delayS && delayS * 1000, 0, "ms", (delayS ?? Infinity) > 0.7);
}

function list(element, rows) {
  const key = JSON.stringify(rows);
  if (element.shown === key) return;
  element.shown = key;
  const item = ([textContent, bad]) =>
    Object.assign(document.createElement("li"), { textContent, className: bad ? "bad" : "" });
  element.replaceChildren(...rows.map(item));
}

export function showFindings(findings) {
  const having = (verdict) => findings.filter((finding) => finding.verdict === verdict);
  const [blocking, warnings] = [having("blocks").length, having("warning").length];
  const faults = [blocking && `${blocking} blocking`, warnings && `${warnings} to note`];
  const summary = findings.length ? faults.filter(Boolean).join(", ") || "all well" : "not yet run";
  write($("verdict"), `Preflight: ${summary}`);
  if (blocking && !$("verdict").classList.contains("bad")) $("preflight").open = true;
  $("verdict").classList.toggle("bad", blocking > 0);
  const row = ({ name, verdict, detail, remedy }) => [
    `${VERDICTS[verdict]} ${name}: ${detail}${remedy && verdict !== "ok" ? ` → ${remedy}` : ""}`,
    verdict === "blocks",
  ];
  list($("findings"), Object.keys(VERDICTS).flatMap(having).map(row));
}

export function showNotices(notices) {
  const ago = (ageS) => (ageS < 60 ? `${ageS.toFixed(0)} s` : `${Math.floor(ageS / 60)} min`);
  const row = ({ age_s, text, urgent }) => [`${ago(age_s)} ago: ${text}`, urgent];
  list($("notices"), notices.map(row).reverse());
  const fresh = notices.filter(({ id, age_s }) => id > lastNotice && age_s < 2);
  const pressing = fresh.findLast(({ urgent, text }) => urgent || text.includes("refused"));
  if (pressing) toast(pressing.text);
  lastNotice = notices.at(-1)?.id ?? 0;
}
