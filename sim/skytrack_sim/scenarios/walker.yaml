description: A person who walks at 1.5 m/s, turns and stops dead, followed at 12 m.
settings:
  subject: {class: person}
subject:
  start_m: [9, 0, 0]
  legs:
    - {for_s: 10, speed_mps: 1.5}
    - {for_s: 4, speed_mps: 1.5, turn_dps: 22}
    - {for_s: 8, speed_mps: 1.5}
    - {for_s: 4, acceleration_mps2: 5}
    - {for_s: 6, speed_mps: 1.5}
    - {for_s: 6, speed_mps: 1.5, turn_dps: -25}
    - {for_s: 8, speed_mps: 1.5}
    - {for_s: 4, acceleration_mps2: 5}
limits: {range_rms_m: 1.0, in_view: 0.99}
