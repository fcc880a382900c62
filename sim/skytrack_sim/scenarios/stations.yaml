description: With a gimbal, the operator moves the station round a walker, and then orbits.
settings:
  subject: {class: person}
  follow: {distance_m: 12, station: behind}
  gimbal: {kind: mavlink}
  limits: {fence_m: 200}
subject:
  start_m: [11, 0, 0]
  legs: [{for_s: 70, speed_mps: 1.2}]
changes:
  - {at_s: 8, station: left}
  - {at_s: 22, station: ahead, distance_m: 15}
  - {at_s: 40, station: orbit, height_m: 8}
limits: {range_rms_m: 1.5, in_view: 0.99}
