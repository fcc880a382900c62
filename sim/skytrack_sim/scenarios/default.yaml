description: A drone that turns, climbs, stops and speeds up, found and followed for a minute.
take_off: true
settings:
  follow: {distance_m: 10}
  limits: {speed_mps: 10, fence_m: 1000, ceiling_m: 60}
subject:
  start_m: [12, 0, 15]
  look: 2
  legs:
    - {for_s: 3}
    - {for_s: 7, speed_mps: 2}
    - {for_s: 8, speed_mps: 2.5, turn_dps: 15, climb_mps: 0.4}
    - {for_s: 7, speed_mps: 3, turn_dps: -20}
    - {for_s: 4}
    - {for_s: 8, speed_mps: 2, turn_dps: -18, climb_mps: -0.4}
    - {for_s: 8, speed_mps: 3, turn_dps: 20}
    - {for_s: 10, speed_mps: 2.5, turn_dps: -12, climb_mps: 0.2}
    - {for_s: 5}
camera: {noise_px: 1}
limits: {range_rms_m: 1.0, in_view: 0.98}
