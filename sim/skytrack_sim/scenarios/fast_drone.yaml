description: A 0.5 m drone at 15 m/s through two turns, followed at 20 m from 5 m below.
settings:
  # Passing clear below it, the aircraft need not be able to stop short of it.
  follow: {distance_m: 20, height_m: -5}
  camera: {tilt_deg: -27}
  limits: {speed_mps: 20, acceleration_mps2: 5, fence_m: 1000}
subject:
  # At this speed the aircraft needs height, since the ground ahead may rise.
  start_m: [19, 0, 27]
  legs:
    - {for_s: 2}
    - {for_s: 15, speed_mps: 15}
    - {for_s: 10, speed_mps: 15, turn_dps: 10}
    - {for_s: 4, speed_mps: 15}
    - {for_s: 10, speed_mps: 15, turn_dps: -10}
    - {for_s: 4, speed_mps: 15}
camera: {noise_px: 1}
limits: {range_rms_m: 4, in_view: 0.98, following: 0.95}
