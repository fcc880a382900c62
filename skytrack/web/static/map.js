// The view from above, north up.

import { $, context } from "./page.js";

const TRAIL_POINTS = 300;
const COLOURS = { subject: "#00963a", station: "#2f81ff", fence: "#e0303f" };
const trails = { aircraft: [], subject: [] };
let spanM = 30;

export function drawMap({ aircraft, decision, fence_m }) {
  const { pen, width, height } = context($("map"));
  const ink = getComputedStyle(document.body).color;
  const text = (words, x, y, colour, textAlign) => {
    Object.assign(pen, { fillStyle: colour, textAlign });
    pen.fillText(words, x, y);
  };
  if (!aircraft) return text("No position", width / 2, height / 2, ink, "center");

  const own = aircraft.position_ned_m;
  const subject = decision.subject?.position_ned_m;
  const station = decision.station_ned_m;
  trails.aircraft = [...trails.aircraft.slice(-TRAIL_POINTS), own];
  trails.subject = subject ? [...trails.subject.slice(-TRAIL_POINTS), subject] : [];
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const fenceGapM = fence_m ? fence_m - apart(own, aircraft.home_ned_m) : Infinity;
  const reachM = Math.max(12, ...[subject, station].filter(Boolean).map((point) => apart(point, own)));
  spanM += 0.1 * (2.8 * Math.max(reachM, Math.abs(fenceGapM) < 30 ? Math.abs(fenceGapM) : 0) - spanM);
  const scale = Math.min(width, height) / spanM;
  const at = ([north, east]) => [width / 2 + (east - own[1]) * scale, height / 2 - (north - own[0]) * scale];
  const line = (colour, lineWidth, trace, dashes = []) => {
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth });
    pen.setLineDash(dashes);
    pen.beginPath();
    trace();
    pen.stroke();
  };
  const ring = (point, radius) => () => pen.arc(...at(point), radius, 0, 2 * Math.PI);
  const through = (points) => () => points.forEach((point) => pen.lineTo(...point));

  if (fence_m) {
    line(COLOURS.fence, 3, ring(aircraft.home_ned_m, fence_m * scale), [9, 6]);
    line(ink, 1.5, ring(aircraft.home_ned_m, 9));
    text("H", at(aircraft.home_ned_m)[0], at(aircraft.home_ned_m)[1] + 5, ink, "center");
    text("N ↑", width - 10, 19, ink, "right");
  }
  line(ink, 1, through(trails.aircraft.map(at)));
  line(COLOURS.subject, 1.5, through(trails.subject.map(at)));
  if (station) line(COLOURS.station, 3, ring(station, 11));
  if (subject) {
    line(COLOURS.subject, 2, ring(subject, 6));
    pen.fill();
  }
  const tip = (turn, length) => {
    const bearing = aircraft.yaw_rad + turn;
    return [width / 2 + length * Math.sin(bearing), height / 2 - length * Math.cos(bearing)];
  };
  line(ink, 1, through([tip(0, 12), tip(2.5, 10), tip(Math.PI, 3), tip(-2.5, 10)]));
  pen.fill();

  const barM = [500, 200, 100, 50, 20, 10, 5].find((metres) => metres <= spanM / 3) ?? 5;
  line(ink, 3, through([[10, height - 10], [10 + barM * scale, height - 10]]));
  text(`${barM} m`, 10, height - 17, ink, "left");
  text("● subject", 10, 19, COLOURS.subject, "left");
  text("○ station", 10, 36, COLOURS.station, "left");
  const fence = fenceGapM < 0 ? "outside the fence" : `fence in ${fenceGapM.toFixed(0)} m`;
  text(fence_m ? fence : "no fence", width - 10, height - 10, fenceGapM < 20 || !fence_m ? COLOURS.fence : ink, "right");
}
