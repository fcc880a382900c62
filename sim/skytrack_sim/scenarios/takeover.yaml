description: A blackout, a takeover by stick, a new engagement, and a crash of skytrack's process.
settings:
  follow: {distance_m: 10}
  limits: {fence_m: 200}
subject:
  start_m: [10, 0, 10]
  legs: [{for_s: 5, speed_mps: 2}, {for_s: 17}, {for_s: 8, speed_mps: 2.5}, {for_s: 10, acceleration_mps2: 5}]
faults:
  - {at_s: 6, kind: blackout, for_s: 3}
  - {at_s: 13, kind: stick}
  - {at_s: 17, kind: engage}
  - {at_s: 30, kind: kill, for_s: 2}
camera: {noise_px: 1}
