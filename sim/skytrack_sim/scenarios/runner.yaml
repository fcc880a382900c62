description: A person who runs at 4 m/s, turns and stops dead, followed at 12 m.
settings:
  subject: {class: person}
  limits: {speed_mps: 8, fence_m: 300}
subject:
  start_m: [9, 0, 0]
  legs:
    - {for_s: 10, speed_mps: 4, acceleration_mps2: 2}
    - {for_s: 4, speed_mps: 4, turn_dps: 22}
    - {for_s: 8, speed_mps: 4}
    - {for_s: 4, acceleration_mps2: 8}
    - {for_s: 6, speed_mps: 4, acceleration_mps2: 2}
    - {for_s: 6, speed_mps: 4, turn_dps: -25}
    - {for_s: 8, speed_mps: 4}
    - {for_s: 4, acceleration_mps2: 8}
limits: {range_rms_m: 1.5, in_view: 0.97}
limits_without_weights: {range_rms_m: 2.5, in_view: 0.97}
