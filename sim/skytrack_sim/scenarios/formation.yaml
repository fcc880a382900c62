description: A drone that cruises at 3 m/s in gentle turns, followed from behind at 10 m.
settings:
  follow: {station: behind, distance_m: 10}
  limits: {speed_mps: 8, fence_m: 300}
subject:
  start_m: [10, 0, 15]
  legs:
    - {for_s: 4}  # while it is shown to fly
    - {for_s: 12, speed_mps: 3, acceleration_mps2: 1}
    - {for_s: 12, speed_mps: 3, turn_dps: 8, climb_mps: 0.3}
    - {for_s: 8, speed_mps: 3}
    - {for_s: 12, speed_mps: 3, turn_dps: -8, climb_mps: -0.3}
    - {for_s: 6, acceleration_mps2: 1}
camera: {noise_px: 1}
limits: {range_rms_m: 1.5, in_view: 0.99}
