description: A walker climbs a slope of 15°, turns and walks across it, followed at 12 m.
slope_deg: 15
settings:
  subject: {class: person}
  follow: {distance_m: 12}
subject:
  start_m: [11, 0, 0]
  legs:
    - {for_s: 28, speed_mps: 1.5}
    - {for_s: 6, speed_mps: 1.5, turn_dps: 15}
    - {for_s: 16, speed_mps: 1.5}
limits: {range_rms_m: 1.5, in_view: 0.99}
